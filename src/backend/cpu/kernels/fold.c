/* Folding tokens into their nodes. */
#include "backend/cpu/kernels/kernels.h"

enum { CHUNK = 16 * LANES }; /* of columns, summed in fp32 on the stack */

/* The tokens of a node, as a linked list in ascending order. Rows count through all images. */
typedef struct {
    int32_t *first, *next;
} Lists;

enum { END = -1 };

static Lists lists_of(const Op *op, int images) {
    return (Lists){op->scratch, (int32_t *)op->scratch + images * op->out[0]->tokens};
}

static int node_row(const Op *op, int row) {
    const Tensor *nodes = op->in[FOLD_IN_NODES];
    return row / nodes->tokens * op->out[0]->tokens + ((const int32_t *)nodes->data)[row];
}

static void fold_rows(const Op *op, int images, Range own, int part) {
    const Tensor in = *op->in[FOLD_IN_ROWS], out = *op->out[0];
    const float *shares = op->in[FOLD_IN_SHARES]->data;
    const Lists lists = lists_of(op, images);
    for (int node = own.begin; node < own.end; node++)
        for (int column = 0; column < in.width; column += CHUNK) {
            const int vectors = MIN(CHUNK, in.width - column) / LANES, first = lists.first[node];
            Vec sums[CHUNK / LANES];
            for (int row = first; row != END; row = lists.next[row])
                for (int v = 0; v < vectors; v++)
                    sums[v] = vec_fma(
                        vec_splat(shares[row]),
                        vec_get(in.data, in.type, (size_t)row * in.width + column + v * LANES),
                        row == first ? vec_splat(0) : sums[v]);
            for (int v = 0; v < vectors; v++)
                vec_set(out.data, out.type, (size_t)node * in.width + column + v * LANES, sums[v]);
        }
}

static void fold_forward(Backend *backend, const Op *op, int images) {
    const Lists lists = lists_of(op, images);
    const int nodes = images * op->out[0]->tokens;
    for (int node = 0; node < nodes; node++)
        lists.first[node] = END;
    for (int row = images * op->in[FOLD_IN_ROWS]->tokens - 1; row >= 0; row--) {
        int32_t *first = &lists.first[node_row(op, row)];
        lists.next[row] = *first;
        *first = row;
    }
    team_share(backend, op, images, nodes, fold_rows);
}

static void unfold_rows(const Op *op, int images, Range own, int part) {
    const Tensor in = *op->in[FOLD_IN_ROWS], out = *op->out[0];
    const float *shares = op->in[FOLD_IN_SHARES]->data;
    for (int row = own.begin; row < own.end; row++) {
        const size_t from = (size_t)node_row(op, row) * in.width, to = (size_t)row * in.width;
        for (int j = 0; j < in.width; j += LANES)
            vec_set(in.grad, in.type, to + j, shares[row] * vec_get(out.grad, out.type, from + j));
    }
}

static void fold_backward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images * op->in[FOLD_IN_ROWS]->tokens, unfold_rows);
}

static OpMemory fold_memory(const Backend *backend, const Op *op, int images) {
    const size_t rows = (size_t)images * (op->in[FOLD_IN_ROWS]->tokens + op->out[0]->tokens);
    return (OpMemory){.scratch = rows * sizeof(int32_t)};
}

const Kernels fold_kernels = {fold_forward, fold_backward, fold_memory};
