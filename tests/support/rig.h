/* A few operations set up on one back end, through its table alone. Rigs built by the same calls
 * hold the same seeded values, so their results can be compared. */
#ifndef PITH_TESTS_RIG_H
#define PITH_TESTS_RIG_H

#include "backend/backend.h"
#include "base/arena.h"
#include "base/random.h"

enum { RIG_BUFFERS = 320, RIG_TENSORS = 48, RIG_PARAMETERS = 48, RIG_OPS = 32 };

/* Memory of the back end's, with a guard after it. */
typedef struct {
    char name[48];
    ElementType type;
    size_t count; /* of the elements in use; those of the planned images that follow are poison */
    size_t bytes;
    void *device;
    void *start;    /* on the host: what rig_reset puts there */
    bool is_result; /* to be compared */
} RigBuffer;

typedef struct {
    Backend *backend;
    Arena arena;
    Random random;
    int images, planned;
    bool backward, trains;
    RigBuffer buffers[RIG_BUFFERS];
    Tensor tensors[RIG_TENSORS];
    Parameter parameters[RIG_PARAMETERS];
    Op ops[RIG_OPS];
    int buffer_count, tensor_count, parameter_count, op_count;
    void *recording;
} Rig;

Rig *rig_new(Backend *backend, int images, int planned, bool backward, bool trains);
void rig_free(Rig *rig);

/* Poisoned: NaN in either floating type, and -1 as an integer. */
RigBuffer *rig_buffer(Rig *rig, const char *name, ElementType type, size_t count, size_t bytes);
RigBuffer *rig_find(Rig *rig, const void *device);

/* Normal values with this mean and deviation, or uniform bytes. */
void rig_fill(Rig *rig, const void *device, float mean, float deviation);

/* Of `shape`, the type, tokens, width and has_grad count. An input has seeded data, and its
 * gradient is a result; an output is the reverse; an inner tensor is neither. */
Tensor *rig_input(Rig *rig, const char *name, Tensor shape);
Tensor *rig_output(Rig *rig, const char *name, Tensor shape);
Tensor *rig_inner(Rig *rig, const char *name, Tensor shape);

/* Their gradients start from seeded values, since a backward pass must add to them. */
Parameter *rig_parameter(Rig *rig, const char *name, int rows, int columns);
Parameter *rig_matrix(Rig *rig, const char *name, int rows, int columns, ElementType packed_type);

/* Appends the operation, with the rig's flags and the memory that it asks for. */
void rig_add(Rig *rig, Op op);

/* Brings every buffer to its start, and packs the matrices. */
void rig_reset(Rig *rig);

/* Pass by pass, with all that a backward pass may not count on poisoned before it. */
void rig_run_passes(Rig *rig);

/* Through Backend.run. */
void rig_run(Rig *rig);

/* The contents of every buffer, in the rig's arena. Fails if a guard was overwritten. */
typedef struct {
    const Rig *rig;
    void *contents[RIG_BUFFERS];
} Snapshot;

Snapshot rig_snapshot(Rig *rig);

#endif
