#include "data/used.h"

#include <inttypes.h>
#include <string.h>

#include "data/fold_index.h"
#include "data/members.h"

HashText hash_text(uint64_t hash) {
    HashText digits;
    snprintf(digits.text, sizeof digits.text, "%0*" PRIx64, HASH_DIGITS, hash);
    return digits;
}

bool used_at_all(const json_t *used, uint64_t hash) {
    return json_object_get(used, hash_text(hash).text) != NULL;
}

bool used_for_training(const json_t *used, uint64_t hash) {
    return strcmp(json_text_at(used, hash_text(hash).text, ""), "train") == 0;
}

static pith_status leave_out(Arena *arena, const json_t *used, const json_t *fold_index,
                             Dataset *dataset) {
    Samples *test = &dataset->parts[PART_TEST];
    Members members;
    bool *goes;
    TRY(members_list(arena, dataset, SAME_UNIT, &members));
    TRY_NEW(arena, goes, test->count);
    for (int first = 0, end; first < members.count; first = end) {
        end = members_run_end(&members, first);
        bool is_used = false, by_every_fold = false;
        for (int i = first; i < end; i++) {
            const uint64_t hash = members.items[i].sample->hash;
            if (used_at_all(used, hash)) {
                is_used = true;
                by_every_fold |= !fold_of(fold_index, hash);
            }
        }
        for (int i = first; i < end; i++)
            if (members.items[i].part == PART_TEST)
                goes[member_index(dataset, &members.items[i])] =
                    by_every_fold ||
                    (is_used && !fold_of(fold_index, members.items[i].sample->hash));
    }
    const int total = test->count;
    test->count = 0;
    for (int i = 0; i < total; i++)
        if (!goes[i])
            test->items[test->count++] = test->items[i];
    return PITH_OK;
}

pith_status used_leave_out(const json_t *used, const json_t *fold_index, Dataset *dataset,
                           int *left_out) {
    const int total = dataset->parts[PART_TEST].count;
    Arena scratch = {0};
    const pith_status status = used ? leave_out(&scratch, used, fold_index, dataset) : PITH_OK;
    arena_free(&scratch);
    *left_out = total - dataset->parts[PART_TEST].count;
    return status;
}

pith_status used_count_leaks(Arena *arena, const Dataset *dataset, Leaks *leaks) {
    Members members;
    *leaks = (Leaks){0};
    TRY(members_list(arena, dataset, SAME_UNIT, &members));
    for (int first = 0, end; first < members.count; first = end) {
        end = members_run_end(&members, first);
        int counts[PART_COUNT] = {0};
        for (int i = first; i < end; i++)
            counts[members.items[i].part]++;
        if (counts[PART_TRAIN])
            leaks->val += counts[PART_VAL];
        if (counts[PART_TRAIN] || counts[PART_VAL])
            leaks->test += counts[PART_TEST];
    }
    return PITH_OK;
}
