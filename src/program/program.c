#include "program/program.h"

#include "base/numbers.h"
#include "program/claim.h"

pith_status program_begin(Backend *backend, int most_ops, Program *program) {
    *program = (Program){.backend = backend};
    int most_tensors = most_ops * (OP_INPUTS + OP_OUTPUTS);
    TRY_NEW(&program->arena, program->ops, most_ops);
    TRY_NEW(&program->arena, program->tensors, most_tensors);
    TRY_NEW(&program->arena, program->roles, most_tensors);
    TRY_NEW(&program->arena, program->claims, 2 * most_tensors + 2 * most_ops);
    return PITH_OK;
}

Tensor *program_tensor(Program *program, TensorRole role, ElementType type, int tokens, int width) {
    program->roles[program->tensor_count] = role;
    Tensor *tensor = &program->tensors[program->tensor_count++];
    *tensor = (Tensor){.type = type, .tokens = tokens, .width = width};
    return tensor;
}

void program_add(Program *program, Op op) {
    program->ops[program->op_count++] = op;
}

/* Whether a gradient that reaches this operation is of use, to it or to one before it. */
static bool wants_gradient(const Op *op, Gradients gradients) {
    bool wants = gradients == GRADIENTS_OF_WEIGHTS && op->parameters[0];
    wants |= gradients == GRADIENTS_OF_INPUTS && op->kind == OP_EMBED;
    for (int slot = 0; slot < OP_INPUTS; slot++)
        wants |= op_differentiates(op, slot) && op->in[slot]->has_grad;
    return wants;
}

static bool gets_gradient(const Op *op) {
    bool gets = op_is_objective(op);
    for (int slot = 0; slot < OP_OUTPUTS; slot++)
        gets |= op->out[slot] && op->out[slot]->has_grad;
    return gets;
}

static bool passes_gradient_to(const Program *program, const Tensor *tensor) {
    for (const Op *op = program->ops; op < program->ops + program->op_count; op++)
        for (int slot = 0; slot < OP_INPUTS; slot++)
            if (op->in[slot] == tensor && op->backward && op_differentiates(op, slot))
                return true;
    return false;
}

/* A tensor has a gradient if something before it wants one, and something after it gives one. */
void program_derive(Program *program, Gradients gradients) {
    for (int i = 0; i < program->op_count; i++) {
        Op *op = &program->ops[i];
        op->backward = wants_gradient(op, gradients);
        for (int slot = 0; slot < OP_OUTPUTS && op->out[slot]; slot++)
            op->out[slot]->has_grad = op->backward;
    }
    for (int i = program->op_count - 1; i >= 0; i--) {
        Op *op = &program->ops[i];
        for (int slot = 0; slot < OP_OUTPUTS && op->out[slot]; slot++)
            op->out[slot]->has_grad &= passes_gradient_to(program, op->out[slot]);
        op->backward &= gets_gradient(op);
        op->trains = op->backward && gradients == GRADIENTS_OF_WEIGHTS;
    }
}

static void forget_recording(Program *program) {
    if (program->recording)
        program->backend->forget(program->backend, program->recording);
    program->recording = NULL;
}

void program_bind(Program *program, void *workspace) {
    forget_recording(program);
    for (int i = 0; i < program->claim_count; i++)
        *program->claims[i].address = (char *)workspace + program->claims[i].offset;
}

pith_status programs_share(Program *const *programs, size_t count, bool may_shrink,
                           Buffer *workspace) {
    for (;;) {
        Program *largest = programs[0];
        for (size_t i = 1; i < count; i++)
            largest = programs[i]->bytes > largest->bytes ? programs[i] : largest;
        pith_status status =
            buffer_create(largest->backend, MEMORY_DEVICE, largest->bytes, workspace);
        if (status == PITH_OK)
            break;
        if (status != PITH_NO_MEMORY || largest->images == 1 || !may_shrink)
            return status;
        program_plan(largest, CEIL_DIV(largest->images, 2));
    }
    for (size_t i = 0; i < count; i++)
        program_bind(programs[i], workspace->memory);
    return PITH_OK;
}

void program_upload(const Program *program, const Tensor *input, const void *host, int images) {
    program->backend->upload(program->backend, input->data, host, tensor_bytes(input, images));
}

void program_run(Program *program, int images) {
    program->backend->run(program->backend, program->ops, program->op_count, images,
                          &program->recording);
}

pith_status program_download(const Program *program, const Tensor *result, void *host, int images) {
    return program->backend->download(program->backend, host, result->data,
                                      tensor_bytes(result, images));
}

int64_t program_multiply_adds(const Program *program) {
    int64_t total = 0;
    for (int i = 0; i < program->op_count; i++)
        total += op_multiply_adds(&program->ops[i]);
    return total;
}

void program_free(Program *program) {
    forget_recording(program);
    arena_free(&program->arena);
    *program = (Program){0};
}
