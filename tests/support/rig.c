#include "support/rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"

enum { POISON = 0xFF, GUARD_BYTES = 4096 };

Rig *rig_new(Backend *backend, int images, int planned, bool backward, bool trains) {
    Rig *rig = calloc(1, sizeof *rig);
    assert_non_null(rig);
    rig->backend = backend;
    rig->random = random_stream(1, "rig", 0, 0);
    rig->images = images;
    rig->planned = planned;
    rig->backward = backward;
    rig->trains = backward && trains;
    return rig;
}

void rig_free(Rig *rig) {
    Backend *backend = rig->backend;
    if (rig->recording)
        backend->forget(backend, rig->recording);
    for (RigBuffer *b = rig->buffers; b < rig->buffers + rig->buffer_count; b++)
        backend->release(backend, MEMORY_DEVICE, b->device, b->bytes + GUARD_BYTES);
    arena_free(&rig->arena);
    free(rig);
}

static void *host_bytes(Rig *rig, size_t bytes) {
    void *memory = arena_allocate(&rig->arena, bytes, 1);
    assert_non_null(memory);
    return memory;
}

static void *poison(Rig *rig, size_t bytes) {
    return memset(host_bytes(rig, bytes), POISON, bytes);
}

RigBuffer *rig_buffer(Rig *rig, const char *name, ElementType type, size_t count, size_t bytes) {
    assert_true(rig->buffer_count < RIG_BUFFERS);
    RigBuffer *buffer = &rig->buffers[rig->buffer_count++];
    *buffer = (RigBuffer){.type = type, .count = count, .bytes = bytes};
    snprintf(buffer->name, sizeof buffer->name, "%s", name);
    buffer->start = poison(rig, bytes + GUARD_BYTES);
    assert_ok(
        rig->backend->allocate(rig->backend, MEMORY_DEVICE, bytes + GUARD_BYTES, &buffer->device));
    return buffer;
}

RigBuffer *rig_find(Rig *rig, const void *device) {
    RigBuffer *buffer = rig->buffers;
    while (buffer->device != device)
        assert_true(++buffer < rig->buffers + rig->buffer_count);
    return buffer;
}

void rig_fill(Rig *rig, const void *device, float mean, float deviation) {
    RigBuffer *buffer = rig_find(rig, device);
    for (size_t i = 0; i < buffer->count; i++)
        if (buffer->type == TYPE_U8)
            ((uint8_t *)buffer->start)[i] = (uint8_t)random_bits(&rig->random);
        else if (buffer->type != TYPE_I32)
            element_set(buffer->start, buffer->type, i,
                        mean + deviation * (float)random_normal(&rig->random));
}

static const char *gradient_name(Rig *rig, const char *name) {
    return arena_format(&rig->arena, "gradient of %s", name);
}

Tensor *rig_inner(Rig *rig, const char *name, Tensor shape) {
    assert_true(rig->tensor_count < RIG_TENSORS);
    size_t count = tensor_count(&shape, rig->images), bytes = tensor_bytes(&shape, rig->planned);
    shape.has_grad &= rig->backward;
    shape.data = rig_buffer(rig, name, shape.type, count, bytes)->device;
    shape.grad = shape.has_grad
                     ? rig_buffer(rig, gradient_name(rig, name), shape.type, count, bytes)->device
                     : NULL;
    rig->tensors[rig->tensor_count] = shape;
    return &rig->tensors[rig->tensor_count++];
}

Tensor *rig_input(Rig *rig, const char *name, Tensor shape) {
    Tensor *tensor = rig_inner(rig, name, shape);
    rig_fill(rig, tensor->data, 0, 1);
    if (tensor->has_grad)
        rig_find(rig, tensor->grad)->is_result = true;
    return tensor;
}

Tensor *rig_output(Rig *rig, const char *name, Tensor shape) {
    Tensor *tensor = rig_inner(rig, name, shape);
    rig_find(rig, tensor->data)->is_result = true;
    if (tensor->has_grad)
        rig_fill(rig, tensor->grad, 0, 1);
    return tensor;
}

static float *seeded_floats(Rig *rig, const char *name, size_t count, float deviation) {
    RigBuffer *buffer = rig_buffer(rig, name, TYPE_F32, count, count * sizeof(float));
    buffer->is_result = true;
    rig_fill(rig, buffer->device, 0, deviation);
    return buffer->device;
}

Parameter *rig_parameter(Rig *rig, const char *name, int rows, int columns) {
    assert_true(rig->parameter_count < RIG_PARAMETERS);
    Parameter *parameter = &rig->parameters[rig->parameter_count++];
    *parameter = (Parameter){.rows = rows, .columns = columns, .rate_scale = 1};
    const size_t count = parameter_count(parameter);
    parameter->value = seeded_floats(rig, name, count, 0.5F);
    if (rig->backward)
        parameter->grad = seeded_floats(rig, gradient_name(rig, name), count, 1);
    return parameter;
}

/* The size is the back end's own, and may be 0; every rig still gets the same list of buffers. */
static void *own_memory(Rig *rig, const char *name, size_t bytes) {
    void *device = rig_buffer(rig, name, TYPE_U8, 0, bytes)->device;
    return bytes ? device : NULL;
}

Parameter *rig_matrix(Rig *rig, const char *name, int rows, int columns, ElementType packed_type) {
    Parameter *matrix = rig_parameter(rig, name, rows, columns);
    rig_fill(rig, matrix->value, 0, 1 / sqrtf((float)columns));
    matrix->is_matrix = matrix->decays = true;
    matrix->backward = rig->backward;
    matrix->trained = rig->trains;
    matrix->quantised = rig->backend->quantises && packed_type == rig->backend->activations;
    matrix->packed_type = packed_type;
    const size_t bytes = rig->backend->packed_bytes(rig->backend, matrix);
    matrix->packed = own_memory(rig, "packed matrix", bytes);
    if (matrix->packed) /* as `allocate` gives it: padding may stay zero */
        memset(rig_find(rig, matrix->packed)->start, 0, bytes);
    return matrix;
}

void rig_add(Rig *rig, Op op) {
    assert_true(rig->op_count < RIG_OPS);
    op.backward = rig->backward && op_differentiates(&op, 0);
    op.trains = rig->trains && op.backward;
    const OpMemory memory = backend_op_memory(rig->backend, &op, rig->planned);
    op.saved = own_memory(rig, "saved memory", memory.saved);
    op.scratch = own_memory(rig, "scratch memory", memory.scratch);
    rig->ops[rig->op_count++] = op;
}

void rig_reset(Rig *rig) {
    for (RigBuffer *b = rig->buffers; b < rig->buffers + rig->buffer_count; b++)
        rig->backend->upload(rig->backend, b->device, b->start, b->bytes + GUARD_BYTES);
    rig->backend->pack(rig->backend, rig->parameters, rig->parameter_count);
}

static void *contents_of(Rig *rig, const RigBuffer *buffer) {
    uint8_t *contents = host_bytes(rig, buffer->bytes + GUARD_BYTES);
    assert_ok(rig->backend->download(rig->backend, contents, buffer->device,
                                     buffer->bytes + GUARD_BYTES));
    if (memcmp(contents + buffer->bytes, (uint8_t *)buffer->start + buffer->bytes, GUARD_BYTES) !=
        0)
        fail_msg("%s wrote past the end of the %s", rig->backend->name, buffer->name);
    return contents;
}

static void spoil(Rig *rig, void *device) {
    const size_t bytes = rig_find(rig, device)->bytes;
    rig->backend->upload(rig->backend, device, poison(rig, bytes), bytes);
}

static void backward_without_the_unpromised(Rig *rig, const Op *op) {
    const Tensor *tensors[OP_INPUTS + OP_OUTPUTS];
    memcpy(tensors, op->in, sizeof op->in);
    memcpy(tensors + OP_INPUTS, op->out, sizeof op->out);
    void *kept[OP_INPUTS + OP_OUTPUTS] = {0};
    for (int i = 0; i < OP_INPUTS + OP_OUTPUTS; i++) {
        bool is_written = op->kind == OP_EMBED && tensors[i] == op->out[EMBED_OUT_IMPORTANCE];
        if (!tensors[i] || is_written || op_backward_reads(op, tensors[i]))
            continue;
        kept[i] = contents_of(rig, rig_find(rig, tensors[i]->data));
        spoil(rig, tensors[i]->data);
    }
    if (op->scratch)
        spoil(rig, op->scratch);
    backend_backward(rig->backend, op, rig->images);
    for (int i = 0; i < OP_INPUTS + OP_OUTPUTS; i++)
        if (kept[i])
            rig->backend->upload(rig->backend, tensors[i]->data, kept[i],
                                 tensor_bytes(tensors[i], rig->planned));
}

void rig_run_passes(Rig *rig) {
    for (int i = 0; i < rig->op_count; i++)
        backend_forward(rig->backend, &rig->ops[i], rig->images);
    for (int i = rig->op_count - 1; i >= 0; i--)
        if (rig->ops[i].backward)
            backward_without_the_unpromised(rig, &rig->ops[i]);
}

void rig_run(Rig *rig) {
    rig->backend->run(rig->backend, rig->ops, rig->op_count, rig->images, &rig->recording);
}

Snapshot rig_snapshot(Rig *rig) {
    Snapshot snapshot = {.rig = rig};
    for (int i = 0; i < rig->buffer_count; i++)
        snapshot.contents[i] = contents_of(rig, &rig->buffers[i]);
    return snapshot;
}
