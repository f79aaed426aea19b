/* Ranking tokens by the class token's attention, and dealing the periphery to its nodes. */
#include "ops/deal.h"

#include "backend/cpu/kernels/kernels.h"
#include "backend/cpu/vector/functions.h"

/* Members are compared with a seed this many vectors at a time, to hide the latency of a sum. */
enum { STRANDS = 4, GROUP = STRANDS * LANES };

static int head_width(const Op *op) {
    return op->in[0]->width / 3 / op->heads;
}

static size_t logits_bytes(const Op *op) {
    return ROUND_UP((size_t)op->in[0]->tokens * sizeof(float), 64);
}

/* Adds one head's share of the mean to `out`, which leaves out the class token. */
static void add_head(const Op *op, int image, int head, float *logits, float *out) {
    const Tensor *qkv = op->in[ATTENTION_IN_QKV], *bias = op->in[ATTENTION_IN_KEY_BIAS];
    const int width = head_width(op), tokens = qkv->tokens;
    const size_t query = tensor_count(qkv, image) + (size_t)head * width;
    const float scale = 1 / sqrtf((float)width);
    float largest = -INFINITY;
    for (int token = 0; token < tokens; token++) {
        const size_t key = query + (size_t)token * qkv->width + qkv->width / 3;
        Vec sum = vec_splat(0);
        for (int i = 0; i < width; i += LANES)
            sum = vec_fma(vec_get(qkv->data, qkv->type, query + i),
                          vec_get(qkv->data, qkv->type, key + i), sum);
        logits[token] = vec_sum(sum) * scale;
        if (bias)
            logits[token] += ((const float *)bias->data)[tensor_count(bias, image) + token];
        largest = MAX(largest, logits[token]);
    }
    for (int token = tokens; token % LANES; token++)
        logits[token] = -INFINITY;
    Vec total = vec_splat(0);
    for (int token = 0; token < tokens; token += LANES) {
        Vec weight = vec_exp2((vec_load(logits + token) - largest) * (float)M_LOG2E);
        vec_store(logits + token, weight);
        total += weight;
    }
    const float share = 1 / (vec_sum(total) * (float)op->heads);
    for (int token = 1; token < tokens; token++)
        out[token - 1] += share * logits[token];
}

static void attend_images(const Op *op, int images, Range own, int part) {
    float *logits = (float *)((char *)op->scratch + part * logits_bytes(op));
    for (int image = own.begin; image < own.end; image++) {
        float *out = (float *)op->out[0]->data + tensor_count(op->out[0], image);
        memset(out, 0, tensor_bytes(op->out[0], 1));
        for (int head = 0; head < op->heads; head++)
            add_head(op, image, head, logits, out);
    }
}

static void class_attention_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, attend_images);
}

static OpMemory class_attention_memory(const Backend *backend, const Op *op, int images) {
    return (OpMemory){.scratch = cpu_of(backend)->parts * logits_bytes(op)};
}

const Kernels class_attention_kernels = {.forward = class_attention_forward,
                                         .memory = class_attention_memory};

/* One image's periphery, padded to whole groups. */
typedef struct {
    int width, padded;
    float *directions; /* [group, width, GROUP]: a member is a lane */
    float *distances;  /* from the nearest seed; minus infinity for a seed, and for padding */
    int32_t *seed_of;
} Members;

static size_t members_words(const Op *op) {
    return (size_t)ROUND_UP(op->in[0]->tokens, GROUP) * (head_width(op) + 2);
}

static Members members_of(const Op *op, Periphery periphery, int part) {
    Members m = {head_width(op), ROUND_UP(periphery.members, GROUP),
                 .directions = (float *)op->scratch + part * members_words(op)};
    m.distances = m.directions + (size_t)m.padded * m.width;
    m.seed_of = (int32_t *)(m.distances + m.padded);
    return m;
}

static float *direction_of(const Members *m, int member) {
    return m->directions + (size_t)(member / GROUP) * m->width * GROUP + member % GROUP;
}

/* For the LANES members from `first`; past the last, that one is repeated. */
static void find_directions(const Op *op, int image, Periphery periphery, int first, Members *m) {
    const Tensor *qkv = op->in[DEAL_IN_QKV];
    float *direction = direction_of(m, first);
    Vec squares = vec_splat(DIRECTION_EPSILON), keys[LANES];
    for (int i = 0; i < m->width; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            const int token = periphery.tokens[MIN(first + lane, periphery.members - 1)];
            size_t at = tensor_count(qkv, image) + (size_t)token * qkv->width + qkv->width / 3 + i;
            keys[lane] = vec_splat(0);
            for (int head = 0; head < op->heads; head++, at += m->width)
                keys[lane] += vec_get(qkv->data, qkv->type, at);
        }
        vec_transpose(keys);
        for (int j = 0; j < LANES; j++) {
            squares = vec_fma(keys[j], keys[j], squares);
            vec_store(direction + (i + j) * GROUP, keys[j]);
        }
    }
    const Vec scale = 1 / vec_sqrt(squares);
    for (int i = 0; i < m->width; i++)
        vec_store(direction + i * GROUP, vec_load(direction + i * GROUP) * scale);
}

/* Lets the members that are nearer to this seed join it. Returns the largest distance left. */
static float plant_seed(const Members *m, int seed) {
    const float *from = direction_of(m, seed);
    Vec largest = vec_splat(-INFINITY);
    m->distances[seed] = -INFINITY;
    m->seed_of[seed] = seed;
    for (int first = 0; first < m->padded; first += GROUP) {
        const float *to = direction_of(m, first);
        Vec cosines[STRANDS] = {0};
        for (int i = 0; i < m->width; i++) {
            UNROLL for (int s = 0; s < STRANDS; s++) {
                cosines[s] = vec_fma(vec_splat(from[i * GROUP]),
                                     vec_load(to + i * GROUP + s * LANES), cosines[s]);
            }
        }
        UNROLL for (int s = 0; s < STRANDS; s++) {
            const int at = first + s * LANES;
            Vec apart = 1 - cosines[s], distance = vec_load(m->distances + at);
            const Bits joins = (Bits)(apart < distance), seeds = (Bits)vec_load(m->seed_of + at);
            distance = (Vec)((joins & (Bits)apart) | (~joins & (Bits)distance));
            vec_store(m->distances + at, distance);
            vec_store(m->seed_of + at, (Vec)((joins & (uint32_t)seed) | (~joins & seeds)));
            largest = vec_max(largest, distance);
        }
    }
    return vec_largest(largest);
}

static void deal_image(const Op *op, int image, int part) {
    const Periphery periphery = periphery_of(op, image);
    Members m = members_of(op, periphery, part);
    for (int first = 0; first < m.padded; first += LANES)
        find_directions(op, image, periphery, first, &m);
    for (int member = 0; member < m.padded; member++) {
        m.distances[member] = member < periphery.members ? INFINITY : -INFINITY;
        m.seed_of[member] = 0;
    }
    float farthest = INFINITY;
    for (int seeds = 0; seeds < periphery.seeds; seeds++) {
        int seed = 0;
        while (m.distances[seed] < farthest)
            seed++;
        farthest = plant_seed(&m, seed);
    }
    deal_finish(op, image, m.seed_of);
}

static void deal_images(const Op *op, int images, Range own, int part) {
    for (int image = own.begin; image < own.end; image++)
        deal_image(op, image, part);
}

static void deal_forward(Backend *backend, const Op *op, int images) {
    team_share(backend, op, images, images, deal_images);
}

static OpMemory deal_memory(const Backend *backend, const Op *op, int images) {
    return (OpMemory){.scratch = cpu_of(backend)->parts * members_words(op) * sizeof(float)};
}

const Kernels deal_kernels = {.forward = deal_forward, .memory = deal_memory};
