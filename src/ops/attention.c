/* Attention over a graph: CP-ViT, Eq. 2 and 3. */
#include "base/threads.h"
#include "ops/passes.h"

/* One head of one image. */
typedef struct {
    const Op *op;
    const Tensor *qkv, *out;
    int index, width, tokens, queries;
    int q, k, v;            /* its first column of each */
    size_t in_row, out_row; /* the image's first rows */
} Head;

/* Tasks count the heads through all images. */
static Head head_of(const Op *op, int task) {
    const int image = task / op->heads, index = task % op->heads;
    const Tensor *qkv = op->in[ATTENTION_IN_QKV], *out = op->out[0];
    const int width = out->width / op->heads, q = index * width;
    return (Head){.op = op,
                  .qkv = qkv,
                  .out = out,
                  .index = index,
                  .width = width,
                  .tokens = qkv->tokens,
                  .queries = out->tokens,
                  .q = q,
                  .k = q + out->width,
                  .v = q + 2 * out->width,
                  .in_row = row_count(qkv, image),
                  .out_row = row_count(out, image)};
}

double attention_score(const Tensor *qkv, int heads, int head, size_t query, size_t key) {
    const int all = qkv->width / 3, width = all / heads;
    double sum = 0;
    for (int i = head * width; i < (head + 1) * width; i++)
        sum += data_at(qkv, query, i) * data_at(qkv, key, all + i);
    return sum / sqrt(width);
}

static bool joined(const Head *h, int query, int key) {
    return !h->op->mask.bits || mask_joins(h->op->mask.bits, h->tokens, query, key);
}

static double logit(const Head *h, int query, int key) {
    const Tensor *key_bias = h->op->in[ATTENTION_IN_KEY_BIAS];
    double bias = key_bias ? data_at(key_bias, h->in_row + key, 0) : 0;
    if (!joined(h, query, key))
        return h->op->mask.multiplies ? bias : -INFINITY; /* Eq. 3 or Eq. 2 */
    return bias +
           attention_score(h->qkv, h->op->heads, h->index, h->in_row + query, h->in_row + key);
}

/* Writes the query's probability of each key, and returns the log of the softmax's divisor. */
static double softmax(const Head *h, int query, double *p) {
    for (int key = 0; key < h->tokens; key++)
        p[key] = logit(h, query, key);
    double log_total = log_sum_exp(p, h->tokens);
    for (int key = 0; key < h->tokens; key++)
        p[key] = exp(p[key] - log_total);
    return log_total;
}

/* The sum of weights[i] * tensor[row + i][column]. */
static double weighted_column(const Tensor *tensor, size_t row, int column, const double *weights,
                              int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += weights[i] * data_at(tensor, row + i, column);
    return sum;
}

static void head_forward(const void *op, int task, int thread) {
    const Head head = head_of(op, task), *h = &head;
    double *p = NEW_ROW(h->tokens);
    for (int query = 0; query < h->queries; query++) {
        softmax(h, query, p);
        for (int i = 0; i < h->width; i++)
            set_data(h->out, h->out_row + query, h->q + i,
                     weighted_column(h->qkv, h->in_row, h->v + i, p, h->tokens));
    }
}

void reference_attention_forward(const Op *op, int images) {
    threads_for(images * op->heads, head_forward, op);
}

/* dp = d_out . v */
static double probability_grad(const Head *h, int query, int key) {
    double sum = 0;
    for (int i = 0; i < h->width; i++)
        sum += grad_at(h->out, h->out_row + query, h->q + i) *
               data_at(h->qkv, h->in_row + key, h->v + i);
    return sum;
}

/* The gradient of q . k, through the softmax: p (dp - sum(p dp)) / sqrt(d). */
static double product_grad(const Head *h, int query, int key, double p, double centred_dp) {
    return joined(h, query, key) ? p * centred_dp / sqrt(h->width) : 0;
}

/* Also leaves, for each query, what the keys' gradients need of its whole row. */
static void queries_backward(const Head *h, double *log_totals, double *mean_dp) {
    double *p = NEW_ROW(h->tokens), *dp = NEW_ROW(h->tokens), *ds = NEW_ROW(h->tokens);
    for (int query = 0; query < h->queries; query++) {
        log_totals[query] = softmax(h, query, p);
        mean_dp[query] = 0;
        for (int key = 0; key < h->tokens; key++) {
            dp[key] = probability_grad(h, query, key);
            mean_dp[query] += p[key] * dp[key];
        }
        for (int key = 0; key < h->tokens; key++)
            ds[key] = product_grad(h, query, key, p[key], dp[key] - mean_dp[query]);
        for (int i = 0; i < h->width; i++)
            set_grad(h->qkv, h->in_row + query, h->q + i,
                     weighted_column(h->qkv, h->in_row, h->k + i, ds, h->tokens));
    }
    for (int query = h->queries; query < h->tokens; query++)
        for (int i = 0; i < h->width; i++)
            set_grad(h->qkv, h->in_row + query, h->q + i, 0);
}

static void head_backward(const void *op, int task, int thread) {
    const Head head = head_of(op, task), *h = &head;
    double *log_totals = NEW_ROW(h->queries), *mean_dp = NEW_ROW(h->queries);
    double *p = NEW_ROW(h->queries), *ds = NEW_ROW(h->queries);
    queries_backward(h, log_totals, mean_dp);
    for (int key = 0; key < h->tokens; key++) {
        for (int query = 0; query < h->queries; query++) {
            p[query] = exp(logit(h, query, key) - log_totals[query]);
            double dp = probability_grad(h, query, key);
            ds[query] = product_grad(h, query, key, p[query], dp - mean_dp[query]);
        }
        for (int i = 0; i < h->width; i++) {
            double dv = 0;
            for (int query = 0; query < h->queries; query++)
                dv += p[query] * grad_at(h->out, h->out_row + query, h->q + i);
            set_grad(h->qkv, h->in_row + key, h->v + i, dv);
            set_grad(h->qkv, h->in_row + key, h->k + i,
                     weighted_column(h->qkv, h->in_row, h->q + i, ds, h->queries));
        }
    }
}

void reference_attention_backward(const Op *op, int images) {
    threads_for(images * op->heads, head_backward, op);
}
