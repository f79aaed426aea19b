/* A list of operations. It is written as a forward pass; the backward pass is derived from it, and
 * every tensor gets its place in one workspace before anything runs. */
#ifndef PITH_PROGRAM_PROGRAM_H
#define PITH_PROGRAM_PROGRAM_H

#include "program/parameters.h"

typedef enum {
    TENSOR_INNER,
    TENSOR_INPUT,  /* uploaded before each run */
    TENSOR_RESULT, /* can be downloaded after it */
} TensorRole;

/* `Program program = {0};` is empty, and safe to free. */
typedef struct {
    Backend *backend;
    Op *ops;
    Tensor *tensors;
    TensorRole *roles; /* of the tensors */
    int op_count, tensor_count;

    int least_images; /* overrides a lower Backend.most_images */
    int images;       /* the most that one run takes */
    size_t bytes;     /* of the workspace */
    struct Claim *claims;
    int claim_count;

    void *recording; /* the back end's */
    Arena arena;
} Program;

/* Makes room for `most_ops` operations and their tensors, so that the calls which add them cannot
 * fail. */
pith_status program_begin(Backend *backend, int most_ops, Program *program);
Tensor *program_tensor(Program *program, TensorRole role, ElementType type, int tokens, int width);
void program_add(Program *program, Op op);

/* Decides which tensors have gradients, and which backward passes run. */
void program_derive(Program *program, Gradients gradients);

/* Plans the workspace for runs of up to `images`. Tensors that are never alive at once share. */
void program_plan(Program *program, int images);

/* The same for the most images that suit the back end's memory and cut `batch` evenly. */
void program_plan_for_batch(Program *program, int batch);

/* Programs may share a workspace: nothing in it lasts from one run to the next. */
void program_bind(Program *program, void *workspace);

/* Makes one workspace for the planned programs, and binds them; all but the first may be empty. If
 * the memory is not there after all, `may_shrink` lets it plan them for fewer images. */
pith_status programs_share(Program *const *programs, size_t count, bool may_shrink,
                           Buffer *workspace);

void program_upload(const Program *program, const Tensor *input, const void *host, int images);
void program_run(Program *program, int images);
pith_status program_download(const Program *program, const Tensor *result, void *host, int images);

/* Of one image's forward pass. */
int64_t program_multiply_adds(const Program *program);

void program_free(Program *program);

#endif
