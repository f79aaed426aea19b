/* A device, as a table of the operations and of the little else that a program needs.
 *
 * Work is queued in order and may run later; `download` waits for it, and reports its failures. */
#ifndef PITH_BACKEND_BACKEND_H
#define PITH_BACKEND_BACKEND_H

#include "base/error.h"
#include "ops/op.h"
#include "pith/options.h"

typedef struct Backend Backend;
struct Resizing;

/* Bytes for Op.saved and Op.scratch. What is asked for some images must serve fewer too. */
typedef struct {
    size_t saved, scratch;
} OpMemory;

typedef void (*Pass)(Backend *backend, const Op *op, int images);

/* A pass that is NULL falls back to the reference, which only host memory allows. */
typedef struct {
    Pass forward, backward;
    /* Sees the operation's shapes and flags, but no addresses yet. NULL: it needs none. */
    OpMemory (*memory)(const Backend *backend, const Op *op, int images);
} Kernels;

typedef enum {
    MEMORY_DEVICE,
    MEMORY_STAGING, /* on the host, and quick to upload from */
} MemoryKind;

/* `run` tells it, at least every few operations, whose backward pass it has just queued. */
typedef struct {
    void (*after_backward)(void *user, const Op *op);
    void *user;
} Listener;

struct Backend {
    char name[64];
    ElementType activations; /* TYPE_F32 or TYPE_BF16 */
    bool quantises;          /* it was opened for int8 */
    bool shares_host_memory; /* its memory is the host's, so weights need no second copy */
    size_t workspace_budget; /* bytes of activations, which decide how many images run at once */
    int most_images;         /* beyond this many at once, nothing is gained */

    Kernels kernels[OP_KINDS];

    /* Zeroed, and aligned to 256 bytes. */
    pith_status (*allocate)(Backend *backend, MemoryKind kind, size_t bytes, void **memory);
    void (*release)(Backend *backend, MemoryKind kind, void *memory, size_t bytes);

    /* Staging memory must stay unchanged until the next download; other host memory need not. An
     * upload may also come from the device's own memory. */
    void (*upload)(Backend *backend, void *device, const void *host, size_t bytes);
    pith_status (*download)(Backend *backend, void *host, const void *device, size_t bytes);

    /* The size of a matrix's `packed` copy, and bringing those copies up to date with `value`.
     * `pack` skips the parameters that are no matrix. */
    size_t (*packed_bytes)(const Backend *backend, const Parameter *matrix);
    void (*pack)(Backend *backend, const Parameter *parameters, int count);

    /* Steps the parameters that have a gradient, packs them, and zeroes the gradients. Writes the
     * gradient's norm, before clipping, to `norm` in device memory; if that is not finite, values
     * and moments stay as they were. */
    void (*optimise)(Backend *backend, const Parameter *parameters, int count,
                     const OptimiserStep *step, float *norm);

    /* Does what backend_run_passes does. It may keep a recording of that in `*recording`, which
     * starts as NULL and goes to `forget` before any address in the list changes. */
    void (*run)(Backend *backend, const Op *ops, int count, int images, void **recording);
    void (*forget)(Backend *backend, void *recording);

    /* Measures the multiply-adds a second that the hardware allows. NULL: it is not known. */
    double (*ceiling)(Backend *backend, pith_precision precision);
    struct Profile *profile; /* if set, each pass is timed, and `run` must not replay a recording */

    Listener listener; /* may be empty */

    /* The rest are NULL where the memory is the host's. */

    /* Starts at once, beside the queued work. The next `resize` waits for it. */
    void (*upload_ahead)(Backend *backend, void *device, const void *staging, size_t bytes);
    void (*resize)(Backend *backend, const struct Resizing *resizing);

    /* Sums in place over the ranks that `link` has joined. One starts after the work that is queued
     * so far, and runs beside later work until that meets `finish_sums`. */
    pith_status (*link)(Backend *backend, pith_cluster *cluster);
    void (*start_sum)(Backend *backend, float *values, size_t count);
    void (*finish_sums)(Backend *backend);

    void (*close)(Backend *backend);
};

/* The fastest back end for the device. A precision that the hardware lacks is an error. */
pith_status backend_open(pith_device device, pith_precision precision, Backend **backend);

/* The plain one, which is the measure of the others and the base of the CPU's. */
pith_status backend_open_reference(ElementType activations, Backend **backend);

void backend_close(Backend *backend);

static inline pith_status backend_check_trains(const Backend *backend) {
    if (backend->quantises)
        return FAIL(PITH_BAD_OPTION, "--precision int8 is for prediction; train without it");
    return PITH_OK;
}

OpMemory backend_op_memory(const Backend *backend, const Op *op, int images);
void backend_forward(Backend *backend, const Op *op, int images);
void backend_backward(Backend *backend, const Op *op, int images);

/* Every forward pass in order, then in reverse the backward passes that are wanted. */
void backend_run_passes(Backend *backend, const Op *ops, int count, int images);

#endif
