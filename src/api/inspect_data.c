/* A data set is opened by the code that training uses, with a monitor that collects its problems.
 */
#include <stdlib.h>

#include "api/inspect.h"
#include "base/file.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/threads.h"
#include "data/contact_sheet.h"
#include "data/members.h"

enum { USUAL_SIDE = 224, MOST_SIDE = 8192 };

typedef struct {
    Arena *arena; /* of the facts */
    pith_data_facts *facts;
    int capacity; /* for problems */
    bool out_of_memory;
} Inspection;

static pith_status add_problem(Inspection *inspection, const char *line) {
    pith_data_facts *facts = inspection->facts;
    if (facts->problem_count == inspection->capacity) {
        const char **more;
        TRY_NEW(inspection->arena, more, 2 * inspection->capacity + 16);
        for (int i = 0; i < facts->problem_count; i++)
            more[i] = facts->problems[i];
        facts->problems = more;
        inspection->capacity = 2 * inspection->capacity + 16;
    }
    TRY_SET(facts->problems[facts->problem_count], arena_format(inspection->arena, "%s", line));
    facts->problem_count++;
    return PITH_OK;
}

static void on_problem(void *user, const char *line) {
    Inspection *inspection = user;
    inspection->out_of_memory |= add_problem(inspection, line) != PITH_OK;
}

static void count_in(pith_split_counts *counts, Part part) {
    ++*(part == PART_TRAIN ? &counts->train : part == PART_VAL ? &counts->val : &counts->test);
}

static int compare_areas(const void *left, const void *right) {
    const pith_size *a = left, *b = right;
    const int64_t more = (int64_t)a->height * a->width - (int64_t)b->height * b->width;
    return more ? (more > 0 ? 1 : -1) : a->height - b->height;
}

static pith_status count_images(Dataset *dataset, pith_data_facts *facts) {
    pith_size *sizes;
    size_t count = 0;
    TRY_NEW(&dataset->arena, sizes, dataset_images(dataset) + 1);
    for (Part part = 0; part < PART_COUNT; part++)
        for (int i = 0; i < dataset->parts[part].count; i++) {
            const Sample *sample = &dataset->parts[part].items[i];
            count_in(&facts->images, part);
            count_in(&facts->class_images[sample->label], part);
            sizes[count++] = (pith_size){sample->height, sample->width};
        }
    qsort(sizes, count, sizeof *sizes, compare_areas);
    facts->smallest = sizes[0];
    facts->median = sizes[count / 2];
    facts->largest = sizes[MAX(count, 1) - 1];
    return PITH_OK;
}

static pith_status count_groups(Dataset *dataset, pith_data_facts *facts) {
    Members members;
    TRY(members_list(&dataset->arena, dataset, SAME_GROUP, &members));
    for (const Member *member = members.items; member < members.items + members.count; member++)
        if (member == members.items || member[-1].run != member->run ||
            member[-1].part != member->part)
            count_in(&facts->groups, member->part);
    return PITH_OK;
}

static pith_status describe(Arena *arena, Dataset *dataset, pith_data_facts *facts) {
    facts->classes = dataset->classes;
    TRY_NEW(arena, facts->class_names, dataset->classes);
    TRY_NEW(arena, facts->class_images, dataset->classes);
    for (int label = 0; label < dataset->classes; label++)
        TRY_SET(facts->class_names[label], arena_format(arena, "%s", dataset->class_names[label]));
    if (dataset->grouped_by)
        TRY_SET(facts->grouped_by, arena_format(arena, "%s", dataset->grouped_by));
    TRY(count_images(dataset, facts));
    return count_groups(dataset, facts);
}

static pith_status write_sheet(const Dataset *dataset, const pith_train_options *options,
                               uint64_t seed, const char *path, pith_data_facts *facts) {
    for (Part part = 0; part < PART_COUNT && is_file(path); part++)
        for (int i = 0; i < dataset->parts[part].count; i++)
            TRY(inspect_spare_input(path, dataset->parts[part].items[i].path));
    LoadOptions load = {{options->model.height ? options->model.height : USUAL_SIDE,
                         options->model.width ? options->model.width : USUAL_SIDE,
                         .filter = FILTER_BICUBIC},
                        options->augment,
                        seed,
                        .epoch = 1};
    fit_for_training(&load.fit, options->crop);
    Image sheet = {0};
    pith_status status = contact_sheet_draw(dataset, &load, &sheet, &facts->sheet_classes);
    if (status == PITH_OK)
        status = image_write_png(&sheet, path);
    image_free(&sheet);
    return status;
}

static pith_status inspect(Inspection *inspection, const pith_train_options *options,
                           const pith_runtime *runtime, const char *sheet, Dataset *dataset) {
    const pith_model_options *model = &options->model;
    if (MIN(model->height, model->width) < 0 || MAX(model->height, model->width) > MOST_SIDE)
        return FAIL(PITH_BAD_OPTION, "--size: give at most %d pixels a side", MOST_SIDE);
    TRY(inspect_check_out(sheet));
    TRY(threads_use(runtime->threads));
    DatasetOptions wanted = dataset_options_of(options, runtime);
    wanted.problems = &(pith_monitor){.notice = on_problem, .user = inspection};
    TRY(dataset_open(&wanted, dataset));
    if (inspection->out_of_memory)
        return FAIL_NO_MEMORY();
    TRY(describe(inspection->arena, dataset, inspection->facts));
    return sheet ? write_sheet(dataset, options, runtime->seed, sheet, inspection->facts) : PITH_OK;
}

pith_status pith_inspect_data(const pith_train_options *options, const pith_runtime *runtime,
                              const char *sheet, pith_data_facts *facts) {
    Arena arena = {0};
    Dataset dataset = {0};
    *facts = (pith_data_facts){0};
    const pith_status status =
        inspect(&(Inspection){&arena, .facts = facts}, options, runtime, sheet, &dataset);
    dataset_close(&dataset);
    facts->memory = arena.newest;
    for (int i = 0; status != PITH_OK && i < facts->problem_count; i++)
        monitor_notice(&runtime->monitor, "%s", facts->problems[i]); /* they may be the cause */
    if (status != PITH_OK)
        pith_data_facts_free(facts);
    return status;
}

void pith_data_facts_free(pith_data_facts *facts) {
    arena_free(&(Arena){facts->memory});
    *facts = (pith_data_facts){0};
}
