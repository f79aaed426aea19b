/* The configurations of Pith, timm and transformers, beside weights that stay the same; and the
 * other JSON files of a run. */
#include "data/fold_index.h"
#include "data/split_file.h"
#include "fuzz.h"
#include "model.h"
#include "model/architecture.h"
#include "model/checkpoint.h"
#include "model/source.h"
#include "report/sections.h"
#include "train/restart.h"
#include "train/settings.h"

static const char FOLD_INDEX[] = FOLDS_FOLDER "/" FOLD_INDEX_FILE;

enum { SIDE = 6, OTHER_SIDE = 8 };

static pith_status write_weights(void) {
    const VitShape shape = {
        .patch = 2, .width = 16, .depth = 2, .heads = 1, .hidden = 16, .norm_epsilon = 1e-6F};
    Model model;
    TRY(model_from_shape(&shape, SIDE, SIDE, 1, &model));
    pith_status status = model_replace_head(&model, NULL, 2);
    if (status == PITH_OK)
        status = model_save(&model, "saved");
    model_free(&model);
    REQUIRE(status == PITH_OK && rename("saved/" WEIGHTS_FILE, WEIGHTS_FILE) == 0);
    return PITH_OK;
}

/* A size that is asked for lets through a stored one that would be refused. */
static pith_status read_model(void) {
    if (!is_file(WEIGHTS_FILE))
        TRY(write_weights());
    fuzz_load_model(OTHER_SIDE);
    return fuzz_load_model(0);
}

static pith_status read_settings(void) {
    Arena arena = {0};
    Settings settings = {0};
    const pith_status status = settings_resume(&arena, ".", &settings);
    if (status == PITH_OK)
        json_decref(settings_to_json(&settings));
    arena_free(&arena);
    return status;
}

static pith_status read_split(void) {
    Sample samples[] = {{"a.png", .group = "p1", .hash = 1}, {"b.png", .group = "p2", .hash = 2}};
    Dataset dataset = {1, (const char *[]){"cat"}, {[PART_TEST] = {samples, 2}}, .grouped_by = "p"};
    split_file_verify(".", &dataset);
    json_t *index;
    pith_status status = fold_index_read(".", &index);
    if (status == PITH_OK)
        status = split_file_leave_out(".", index, &dataset, NULL);
    json_decref(index);
    return status;
}

static pith_status read_cores(void) {
    Page page;
    TRY(page_begin("page", &page));
    page_note(&page, section_hypercores(&page, &(Report){.cores_file = CORES_FILE}));
    return page_finish(&page);
}

static pith_status read_files(void) {
    if (is_file(SETTINGS_FILE))
        return read_settings();
    if (is_file(SPLIT_FILE))
        return read_split();
    return is_file(CORES_FILE) ? read_cores() : read_model();
}

const FuzzTarget FUZZ_CONFIGURATIONS = {
    "configurations",
    {CONFIG_FILE, "preprocessor_config.json", SETTINGS_FILE, SPLIT_FILE, FOLD_INDEX, CORES_FILE},
    read_files};
