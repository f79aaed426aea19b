/* Planning memory: find when each piece is alive, then place the largest first. */
#include <stdlib.h>

#include "base/numbers.h"
#include "program/claim.h"
#include "program/program.h"

static void add_claim(Program *program, void **address, size_t bytes, int first, int last) {
    *address = NULL;
    if (bytes > 0)
        program->claims[program->claim_count++] =
            (Claim){address, ROUND_UP(bytes, DEVICE_ALIGNMENT), 0, first, last};
}

static int backward_time(const Program *program, int op) {
    return 2 * program->op_count - 1 - op;
}

static bool is_among(Tensor *const *slots, int count, const Tensor *tensor) {
    for (int slot = 0; slot < count; slot++)
        if (slots[slot] == tensor)
            return true;
    return false;
}

static void claim_tensor(Program *program, Tensor *tensor, TensorRole role) {
    int written = 0, last_read = 0, last_use = 0;
    for (int i = 0; i < program->op_count; i++) {
        const Op *op = &program->ops[i];
        if (is_among(op->out, OP_OUTPUTS, tensor))
            written = i;
        else if (is_among(op->in, OP_INPUTS, tensor))
            last_read = i;
        else
            continue;
        bool needed_later = op->backward && op_backward_reads(op, tensor);
        last_use = MAX(last_use, needed_later ? backward_time(program, i) : i);
    }
    size_t bytes = tensor_bytes(tensor, program->images);
    add_claim(program, &tensor->data, bytes, written,
              role == TENSOR_RESULT ? backward_time(program, 0) : last_use);
    add_claim(program, &tensor->grad, tensor->has_grad ? bytes : 0,
              backward_time(program, last_read), backward_time(program, written));
}

/* One pass runs at a time, so all share one scratch, at the start of the workspace. */
static size_t claim_op_memory(Program *program) {
    size_t scratch = 0;
    for (int i = 0; i < program->op_count; i++) {
        Op *op = &program->ops[i];
        op->saved = op->scratch = NULL;
        OpMemory memory = backend_op_memory(program->backend, op, program->images);
        add_claim(program, &op->saved, memory.saved, i,
                  op->backward ? backward_time(program, i) : i);
        program->claims[program->claim_count++] = (Claim){.address = &op->scratch};
        scratch = MAX(scratch, memory.scratch);
    }
    return ROUND_UP(scratch, DEVICE_ALIGNMENT);
}

static int larger_first(const void *left, const void *right) {
    const Claim *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes ? 1 : -1) : a->first - b->first;
}

/* Gives claims[count] the lowest free offset, and moves it so that offsets stay in order. */
static size_t place(Claim *claims, int count, size_t start) {
    Claim claim = claims[count];
    claim.offset = start;
    for (int i = 0; i < count && claims[i].offset < claim.offset + claim.bytes; i++)
        if (claims[i].first <= claim.last && claim.first <= claims[i].last)
            claim.offset = MAX(claim.offset, claims[i].offset + claims[i].bytes);
    for (; count > 0 && claims[count - 1].offset > claim.offset; count--)
        claims[count] = claims[count - 1];
    claims[count] = claim;
    return claim.offset + claim.bytes;
}

void program_plan(Program *program, int images) {
    program->images = images;
    program->claim_count = 0;
    for (int i = 0; i < program->tensor_count; i++)
        claim_tensor(program, &program->tensors[i], program->roles[i]);
    size_t scratch = claim_op_memory(program);
    qsort(program->claims, (size_t)program->claim_count, sizeof(Claim), larger_first);
    program->bytes = scratch;
    for (int i = 0; i < program->claim_count && program->claims[i].bytes > 0; i++) {
        size_t end = place(program->claims, i, scratch);
        program->bytes = MAX(program->bytes, end);
    }
}

void program_plan_for_batch(Program *program, int batch) {
    const Backend *backend = program->backend;
    for (int most = MAX(backend->most_images, program->least_images);;) {
        int images = CEIL_DIV(batch, CEIL_DIV(batch, most));
        program_plan(program, images);
        if (images == 1 || program->bytes <= backend->workspace_budget)
            return;
        double share = (double)backend->workspace_budget / (double)program->bytes;
        most = MAX(1, (int)(images * share));
    }
}
