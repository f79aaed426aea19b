/* Dealing the periphery to its nodes, and the weighted means over tokens. */
#include "report/onnx/translation.h"

/* Beyond either end of the distances between unit vectors, which run from 0 to 2. */
static const float to_itself = -1, to_no_seed = 3;

static Value sizes_of(const Translation *t, const Tensor *sizes, int tokens) {
    if (sizes)
        return value_of(t, sizes);
    Value ones = NODE(t->onnx, "Expand", {real(t->onnx, 1), list(t->onnx, INTS(tokens))});
    return for_each_image(t, ones, 1);
}

static Value take(Onnx *onnx, Value values, Value indices) {
    return NODE(onnx, "GatherElements", {values, indices}, {WHOLE("axis", 1)});
}

/* [count, 1] against `indices` [..., T]: true where the index is the row's. */
static Value is_row(Onnx *onnx, Value indices, int count) {
    return NODE(onnx, "Equal",
                {indices, with_axes(onnx, range(onnx, whole(onnx, count)), INTS(1))});
}

/* [N, nodes, T]: each token's weight in the row of its node, and 0 in the others. */
static Value by_node(Onnx *onnx, Value node_of, int nodes, Value weights) {
    Value belongs = is_row(onnx, with_axes(onnx, node_of, INTS(1)), nodes);
    return multiply(onnx, cast(onnx, belongs, ONNX_FLOAT), with_axes(onnx, weights, INTS(1)));
}

/* [N, M, M], between the M tokens of the periphery. */
static Value distances(const Translation *t, const Op *op, Value periphery, int members) {
    Onnx *onnx = t->onnx;
    Value keys = attention_part(t, op, PART_KEYS, op->in[DEAL_IN_QKV]->tokens);
    keys = NODE(onnx, "ReduceSum", {keys, list(onnx, INTS(2))}, {WHOLE("keepdims", 0)});
    keys = take_rows(t, keys, periphery);
    Value squares = sum_over(onnx, multiply(onnx, keys, keys), 2);
    Value lengths = NODE(onnx, "Sqrt", {add(onnx, squares, real(onnx, DIRECTION_EPSILON))});
    Value directions = divide(onnx, keys, lengths);
    Value cosines = NODE(onnx, "MatMul", {directions, transpose(onnx, directions, INTS(0, 2, 1))});
    Value apart = subtract(onnx, real(onnx, 1), cosines);
    Value is_itself = is_row(onnx, range(onnx, whole(onnx, members)), members);
    return NODE(onnx, "Where", {is_itself, real(onnx, to_itself), apart});
}

/* The body of a loop over each member's distance from its nearest seed, and that seed. The farthest
 * member becomes a seed: ArgMax gives the first of equals, and only a nearer seed wins a member. */
static GraphProto *plant_seed(Onnx *onnx, Value apart, int members) {
    const Ints shape = INTS(ANY_BATCH, members);
    onnx_enter(onnx);
    onnx_input(onnx, NULL, ONNX_INT64, SCALAR); /* the count of turns */
    Value goes_on = onnx_input(onnx, NULL, ONNX_BOOL, SCALAR);
    Value distance = onnx_input(onnx, NULL, ONNX_FLOAT, shape);
    Value seed_of = onnx_input(onnx, NULL, ONNX_INT64, shape);
    Value seed = NODE(onnx, "ArgMax", {distance}, {WHOLE("axis", 1)});
    Value from_seed = NODE(onnx, "GatherND", {apart, seed}, {WHOLE("batch_dims", 1)});
    Value joins = NODE(onnx, "Less", {from_seed, distance});
    onnx_output(onnx, NULL, ONNX_BOOL, SCALAR, goes_on);
    onnx_output(onnx, NULL, ONNX_FLOAT, shape, NODE(onnx, "Min", {from_seed, distance}));
    onnx_output(onnx, NULL, ONNX_INT64, shape, NODE(onnx, "Where", {joins, seed, seed_of}));
    return onnx_leave(onnx);
}

/* [N, M]: which of the seeds each member joins, counting from 1 in order of rank. */
static Value cluster(const Translation *t, Value apart, int members, int seeds) {
    static const uint8_t yes = 1;
    Onnx *onnx = t->onnx;
    Value each = for_each_image(t, range(onnx, whole(onnx, members)), 1), seed_of;
    Value far = multiply(onnx, sizes_of(t, NULL, members), real(onnx, to_no_seed));
    Value goes_on = onnx_constant(onnx, NULL, ONNX_BOOL, SCALAR, &yes);
    GraphProto *body = plant_seed(onnx, apart, members);
    NODE(onnx, "Loop", {whole(onnx, seeds), goes_on, far, each}, {{"body", .graph = body}},
         .second = &seed_of);
    Value is_seed = cast(onnx, NODE(onnx, "Equal", {seed_of, each}), ONNX_INT64);
    return take(onnx, NODE(onnx, "CumSum", {is_seed, whole(onnx, 1)}), seed_of);
}

Value translate_deal(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    const int tokens = op->in[DEAL_IN_QKV]->tokens, nodes = op->out[DEAL_OUT_SIZES]->tokens;
    const int alone = 1 + op->core, members = tokens - alone;
    Value order = value_of(t, op->in[DEAL_IN_ORDER]);
    Value apart = distances(t, op, slice(onnx, order, 1, alone, tokens), members);
    Value periphery = add(onnx, cluster(t, apart, members, nodes - alone), whole(onnx, op->core));
    Value core = for_each_image(t, range(onnx, whole(onnx, alone)), 1);
    Value node_of = NODE(onnx, "ScatterElements", {order, order, join(onnx, core, periphery, 1)},
                         {WHOLE("axis", 1)});

    Value token_sizes = sizes_of(t, op->in[DEAL_IN_SIZES], tokens);
    Value sizes = sum_over(onnx, by_node(onnx, node_of, nodes, token_sizes), 2);
    sizes = reshape(onnx, sizes, INTS(0, nodes));
    set_value(t, op->out[DEAL_OUT_SIZES], sizes);
    set_value(t, op->out[DEAL_OUT_SHARES], divide(onnx, token_sizes, take(onnx, sizes, node_of)));
    set_value(t, op->out[DEAL_OUT_KEY_BIAS], NODE(onnx, "Log", {sizes}));
    return node_of;
}

Value translate_fold(Translation *t, const Op *op) {
    Value shares = by_node(t->onnx, value_of(t, op->in[FOLD_IN_NODES]), op->out[0]->tokens,
                           value_of(t, op->in[FOLD_IN_SHARES]));
    return NODE(t->onnx, "MatMul", {shares, value_of(t, op->in[FOLD_IN_ROWS])});
}

Value translate_pool(Translation *t, const Op *op) {
    Onnx *onnx = t->onnx;
    const Tensor *in = op->in[POOL_IN_ROWS];
    Value rows = value_of(t, in);
    Value sizes = slice(onnx, sizes_of(t, op->in[POOL_IN_SIZES], in->tokens), 1, 1, in->tokens);
    Value shares = with_axes(onnx, divide(onnx, sizes, sum_over(onnx, sizes, 1)), INTS(1));
    Value mean = NODE(onnx, "MatMul", {shares, slice(onnx, rows, 1, 1, in->tokens)});
    return op->out[0]->width == in->width ? mean : join(onnx, slice(onnx, rows, 1, 0, 1), mean, 2);
}
