#include "data/members.h"

#include <stdlib.h>
#include <strings.h>

typedef int Comparison(const Member *a, const Member *b);

static int compare_pixels(const Member *a, const Member *b) {
    return (a->sample->hash > b->sample->hash) - (a->sample->hash < b->sample->hash);
}

/* P01 and p01 are taken as one, since parting one patient is worse than joining two. */
static int compare_groups(const Member *a, const Member *b) {
    return strcasecmp(a->sample->group, b->sample->group);
}

static uint64_t patient_of(const Sample *sample) {
    return sample->cached && sample->cached->patient ? sample->cached->patient : sample->hash;
}

static int compare_patients(const Member *a, const Member *b) {
    const uint64_t left = patient_of(a->sample), right = patient_of(b->sample);
    return (left > right) - (left < right);
}

static int compare_runs(const Member *a, const Member *b) {
    return a->run - b->run;
}

static int compare_members(const void *left, const void *right, void *first) {
    const Member *a = left, *b = right;
    const int order = (**(Comparison **)first)(a, b);
    if (order || a->part != b->part)
        return order ? order : (int)a->part - (int)b->part;
    return (a->sample > b->sample) - (a->sample < b->sample);
}

static void sort(Members *members, Comparison *first) {
    qsort_r(members->items, (size_t)members->count, sizeof(Member), compare_members, &first);
}

/* A run is named by the index of its first member. */
static void sort_into_runs(Members *members, Comparison *first) {
    sort(members, first);
    Member *items = members->items;
    for (int i = 0; i < members->count; i++)
        items[i].run = i > 0 && first(&items[i - 1], &items[i]) == 0 ? items[i - 1].run : i;
}

static pith_status select_grouped(Arena *arena, const Members *all, Members *grouped) {
    *grouped = (Members){0};
    TRY_NEW(arena, grouped->items, all->count);
    for (int i = 0; i < all->count; i++)
        if (all->items[i].sample->group)
            grouped->items[grouped->count++] = all->items[i];
    return PITH_OK;
}

/* The members' `run` fields are the parents of a union-find forest. */
static int root_of(Member *forest, int at) {
    while (forest[at].run != at)
        at = forest[at].run = forest[forest[at].run].run;
    return at;
}

/* Joins the runs of identical images that share a group. */
static pith_status join_groups(Arena *arena, Members *members) {
    Members grouped;
    TRY(select_grouped(arena, members, &grouped));
    if (grouped.count == 0)
        return PITH_OK;
    sort(&grouped, compare_groups);
    Member *forest = members->items;
    for (const Member *next = grouped.items + 1; next < grouped.items + grouped.count; next++) {
        if (compare_groups(next - 1, next) != 0)
            continue;
        const int a = root_of(forest, next[-1].run), b = root_of(forest, next->run);
        forest[a > b ? a : b].run = a > b ? b : a;
    }
    for (int i = 0; i < members->count; i++)
        forest[i].run = root_of(forest, i);
    sort(members, compare_runs);
    return PITH_OK;
}

pith_status members_list(Arena *arena, const Dataset *dataset, Bond bond, Members *members) {
    *members = (Members){0};
    TRY_NEW(arena, members->items, dataset_images(dataset));
    for (Part part = 0; part < PART_COUNT; part++)
        for (int i = 0; i < dataset->parts[part].count; i++) {
            const Sample *sample = &dataset->parts[part].items[i];
            if (bond != SAME_GROUP || sample->group)
                members->items[members->count++] = (Member){sample, part, 0};
        }
    sort_into_runs(members, bond == SAME_GROUP     ? compare_groups
                            : bond == SAME_PATIENT ? compare_patients
                                                   : compare_pixels);
    return bond == SAME_UNIT ? join_groups(arena, members) : PITH_OK;
}

int members_run_end(const Members *members, int first) {
    int end = first + 1;
    while (end < members->count && members->items[end].run == members->items[first].run)
        end++;
    return end;
}
