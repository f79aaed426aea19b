/* Dealing the periphery to its nodes by likeness: Gonzalez's farthest-first clustering ("Clustering
 * to minimize the maximum intercluster distance", 1985). It spends nodes on what is unusual, so a
 * small lesion that the ranking misses is still not averaged away. */
#include "ops/deal.h"

#include "ops/passes.h"

static void *image_of(const Tensor *tensor, int image) {
    return (char *)tensor->data + tensor_bytes(tensor, image);
}

void deal_finish(const Op *op, int image, const int32_t *seed_of) {
    const Periphery periphery = periphery_of(op, image);
    const int32_t *order = image_of(op->in[DEAL_IN_ORDER], image);
    int32_t *nodes = image_of(op->out[DEAL_OUT_NODES], image);
    int count = 0;
    for (; count <= op->core; count++)
        nodes[order[count]] = count;
    for (int member = 0; member < periphery.members; member++)
        if (seed_of[member] == member)
            nodes[periphery.tokens[member]] = count++;
    for (int member = 0; member < periphery.members; member++)
        nodes[periphery.tokens[member]] = nodes[periphery.tokens[seed_of[member]]];

    float *sizes = memset(image_of(op->out[DEAL_OUT_SIZES], image), 0, count * sizeof *sizes);
    float *shares = image_of(op->out[DEAL_OUT_SHARES], image);
    float *key_bias = image_of(op->out[DEAL_OUT_KEY_BIAS], image);
    const int tokens = op->in[DEAL_IN_ORDER]->tokens;
    for (int token = 0; token < tokens; token++)
        sizes[nodes[token]] += token_size(op->in[DEAL_IN_SIZES], image, token);
    for (int token = 0; token < tokens; token++)
        shares[token] = token_size(op->in[DEAL_IN_SIZES], image, token) / sizes[nodes[token]];
    for (int node = 0; node < count; node++)
        key_bias[node] = logf(sizes[node]);
}

/* A token's keys, summed over heads and scaled to length 1. */
static void direction_of(const Op *op, int image, int token, double *direction) {
    const Tensor *qkv = op->in[DEAL_IN_QKV];
    const int all = qkv->width / 3, width = all / op->heads;
    double squares = 0;
    for (int i = 0; i < width; i++) {
        direction[i] = 0;
        for (int head = 0; head < op->heads; head++)
            direction[i] += data_at(qkv, row_count(qkv, image) + token, all + head * width + i);
        squares += direction[i] * direction[i];
    }
    for (int i = 0; i < width; i++)
        direction[i] /= sqrt(squares + DIRECTION_EPSILON);
}

static double cosine(const double *a, const double *b, int width) {
    double sum = 0;
    for (int i = 0; i < width; i++)
        sum += a[i] * b[i];
    return sum;
}

static void image_forward(const Op *op, int image) {
    const Periphery periphery = periphery_of(op, image);
    const int width = op->in[DEAL_IN_QKV]->width / 3 / op->heads, members = periphery.members;
    double *from = NEW_ROW(width), *to = NEW_ROW(width), *distance = NEW_ROW(members);
    int32_t *seed_of = memset(alloca(members * sizeof *seed_of), 0, members * sizeof *seed_of);
    for (int member = 0; member < members; member++)
        distance[member] = INFINITY;

    for (int seeds = 0, seed = 0; seeds < periphery.seeds; seeds++) {
        seed_of[seed] = seed;
        direction_of(op, image, periphery.tokens[seed], from);
        int next = -1;
        for (int member = 0; member < members; member++) {
            if (seed_of[member] == member)
                continue;
            direction_of(op, image, periphery.tokens[member], to);
            const double apart = 1 - cosine(from, to, width);
            if (apart < distance[member]) {
                distance[member] = apart;
                seed_of[member] = seed;
            }
            if (next < 0 || distance[member] > distance[next])
                next = member;
        }
        seed = next;
    }
    deal_finish(op, image, seed_of);
}

void reference_deal_forward(const Op *op, int images) {
    for (int image = 0; image < images; image++)
        image_forward(op, image);
}
