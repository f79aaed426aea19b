#include "data/used.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "base/monitor.h"
#include "data/fold_index.h"
#include "data/members.h"

HashText hash_text(uint64_t hash) {
    HashText digits;
    snprintf(digits.text, sizeof digits.text, "%0*" PRIx64, HASH_DIGITS, hash);
    return digits;
}

HashText group_text(const char *group) {
    uint64_t hash = 0;
    for (const char *letter = group; *letter; letter++)
        hash = XXH3_64bits_withSeed(&(char){(char)tolower((unsigned char)*letter)}, 1, hash);
    return hash_text(hash);
}

bool used_group(const json_t *used, const char *group) {
    return group && json_object_get(used, group_text(group).text);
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

const char *used_leave_out_namesakes(const json_t *used, const json_t *fold_index, Samples *test) {
    const char *known = NULL;
    const int total = test->count;
    test->count = 0;
    for (int i = 0; i < total; i++) {
        const Sample sample = test->items[i];
        if (used_group(used, sample.group) && !fold_of(fold_index, sample.hash))
            known = known ? known : sample.group;
        else
            test->items[test->count++] = sample;
    }
    return known;
}

#define OF_NAMESAKES                                                                               \
    " of patients that the model was trained or chosen on, such as '%s'; if those are other "      \
    "people of the same names, give --all"

pith_status used_leave_out_of_eval(const json_t *used, const json_t *fold_index, Dataset *dataset,
                                   const pith_monitor *monitor) {
    const int total = dataset->parts[PART_TEST].count;
    int left_out;
    TRY(used_leave_out(used, fold_index, dataset, &left_out));
    if (left_out == total)
        return FAIL(PITH_BAD_INPUT,
                    "the model was trained or chosen on all %d of these images; give others, or "
                    "--all to score them anyway",
                    total);
    if (left_out > 0)
        monitor_notice(monitor,
                       "left out %d of %d images, which the model was trained or chosen on%s; "
                       "--all scores them too",
                       left_out, total, dataset->grouped_by ? ", or on others of their group" : "");
    Samples *test = &dataset->parts[PART_TEST];
    const int rest = test->count;
    const char *known = used_leave_out_namesakes(used, fold_index, test);
    if (known && test->count == 0)
        return FAIL(PITH_BAD_INPUT, "all %d of these images are" OF_NAMESAKES, rest, known);
    if (known)
        monitor_notice(monitor, "left out %d new images" OF_NAMESAKES, rest - test->count, known);
    return PITH_OK;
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
