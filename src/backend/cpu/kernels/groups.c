#include "backend/cpu/kernels/groups.h"

/* Cutting by node is tried if nodes are this large. */
enum { LEAST_NODE = 8, COSTED_QUERIES = 16 };

/* What copying one key, and starting a run of them, cost beside one key's arithmetic for
 * COSTED_QUERIES. The matrix unit's are fitted to a timing at 448 px. */
static const float key_copy = HAS_MATRIX_UNIT ? 2 : 0.2F, run_copy = HAS_MATRIX_UNIT ? 16 : 1.5F;

static int most_groups(const Op *op) {
    return op->out[0]->tokens / LEAST_NODE + 1;
}

static size_t most_runs(const Op *op) {
    return (size_t)CEIL_DIV(op->in[0]->tokens, 2);
}

Groups groups_carve(Carver *carver, const Op *op) {
    const size_t count = (size_t)most_groups(op);
    Groups groups = {.list = carve(carver, count * sizeof(Group))};
    if (!op->mask.bits)
        return groups;
    const size_t vectors = (size_t)CEIL_DIV(op->out[0]->tokens, LANES);
    groups.lanes_stride = (size_t)ROUND_UP(op->in[0]->tokens, LANES);
    groups.joined = carve(carver, (size_t)mask_words(op->in[0]->tokens) * sizeof(uint32_t));
    groups.lanes = carve(carver, (vectors + count) * groups.lanes_stride * sizeof(uint32_t));
    groups.runs = carve(carver, count * most_runs(op) * sizeof(Range));
    return groups;
}

static const uint32_t *mask_row(const Op *op, int query) {
    return op->mask.bits + (size_t)query * (size_t)mask_words(op->in[0]->tokens);
}

/* The first query before `end` whose row of the mask is not this one's, or `end`. */
static int end_of_node(const Op *op, int query, int end) {
    const size_t bytes = (size_t)mask_words(op->in[0]->tokens) * sizeof(uint32_t);
    int next = query + 1;
    while (next < end && memcmp(mask_row(op, query), mask_row(op, next), bytes) == 0)
        next++;
    return next;
}

static void cut_evenly(const Op *op, int most, Groups *groups) {
    const int queries = op->out[0]->tokens;
    groups->count = CEIL_DIV(queries, most);
    for (int i = 0; i < groups->count; i++)
        groups->list[i].queries = share_of(queries, EVEN_CUT, i, groups->count);
}

static bool cut_by_node(const Op *op, int most, Groups *groups) {
    const int queries = op->out[0]->tokens;
    int query = 0;
    for (groups->count = 0; query < queries && groups->count < most_groups(op);) {
        const int end = end_of_node(op, query, MIN(query + most, queries));
        groups->list[groups->count++].queries = (Range){query, end};
        query = end;
    }
    return query == queries;
}

/* The first key from `key` whose bit is `set`, or `tokens`. */
static int next_key(const uint32_t *bits, int tokens, int key, bool set) {
    for (; key < tokens; key = ROUND_UP(key + 1, 32)) {
        const uint32_t word = (set ? bits[key / 32] : ~bits[key / 32]) >> key % 32;
        if (word)
            return MIN(key + __builtin_ctz(word), tokens);
    }
    return tokens;
}

static void list_runs(const Op *op, uint32_t *joined, Group *group) {
    const int tokens = op->in[0]->tokens, words = mask_words(tokens);
    memset(joined, 0, (size_t)words * sizeof *joined);
    for (int query = group->queries.begin; query < group->queries.end; query++)
        for (int word = 0; word < words; word++)
            joined[word] |= mask_row(op, query)[word];
    for (int key = 0, begin; (begin = next_key(joined, tokens, key, true)) < tokens;) {
        key = next_key(joined, tokens, begin, false);
        group->runs[group->run_count++] = (Range){begin, key};
        group->keys += key - begin;
    }
}

/* Gives each group its keys, and returns the cost of them all. Under Eq. 3 every key counts. */
static float choose_keys(const Op *op, Groups *groups) {
    const int tokens = op->in[0]->tokens;
    float total = 0;
    groups->gathers = false;
    for (int i = 0; i < groups->count; i++) {
        Group *group = &groups->list[i];
        const Range queries = group->queries;
        const int tiles = CEIL_DIV(range_size(queries), COSTED_QUERIES);
        float all = (float)(tiles * tokens), gathered = all;
        if (op->mask.bits && !op->mask.multiplies) {
            *group = (Group){queries, .runs = groups->runs + (size_t)i * most_runs(op)};
            list_runs(op, groups->joined, group);
            gathered =
                ((float)tiles + key_copy) * (float)group->keys + run_copy * (float)group->run_count;
        }
        if (gathered >= all)
            *group = (Group){queries, .keys = tokens};
        groups->gathers |= gathered < all;
        total += MIN(gathered, all);
    }
    return total;
}

/* Turns some rows of the mask, up to LANES, into bits by key. */
static void transpose_mask(const Op *op, Range queries, uint32_t *lanes) {
    const int tokens = op->in[0]->tokens;
    memset(lanes, 0, (size_t)ROUND_UP(tokens, LANES) * sizeof *lanes);
    for (int query = queries.begin, end; query < queries.end; query = end) {
        end = end_of_node(op, query, queries.end);
        const uint32_t *row = mask_row(op, query);
        const Bits own =
            (Bits){0} + ((1U << (end - queries.begin)) - (1U << (query - queries.begin)));
        for (unsigned key = 0; key < (unsigned)tokens; key += LANES) {
            const Vec so_far = vec_load(lanes + key);
            vec_store(lanes + key,
                      vec_choose(row[key / 32] >> key % 32, (Vec)((Bits)so_far | own), so_far));
        }
    }
}

/* Returns the memory that is left. */
static uint32_t *list_lanes(const Op *op, Group *group, uint32_t *lanes, size_t stride) {
    const Range queries = group->queries;
    if (group->runs && end_of_node(op, queries.begin, queries.end) == queries.end)
        return lanes;
    group->lanes = lanes;
    for (int query = queries.begin; query < queries.end; query += LANES, lanes += stride) {
        transpose_mask(op, (Range){query, MIN(query + LANES, queries.end)}, lanes);
        uint32_t *to = lanes;
        for (int i = 0; group->runs && i < group->run_count; to += range_size(group->runs[i++]))
            memmove(to, lanes + group->runs[i].begin,
                    (size_t)range_size(group->runs[i]) * sizeof *to);
    }
    return lanes;
}

void groups_plan(const Op *op, int most, Groups *groups) {
    cut_evenly(op, most, groups);
    const float even_cost = choose_keys(op, groups);
    if (!op->mask.bits)
        return;
    if (!cut_by_node(op, most, groups) || choose_keys(op, groups) >= even_cost) {
        cut_evenly(op, most, groups);
        choose_keys(op, groups);
    }
    uint32_t *lanes = groups->lanes;
    for (int i = 0; i < groups->count; i++)
        lanes = list_lanes(op, &groups->list[i], lanes, groups->lanes_stride);
}
