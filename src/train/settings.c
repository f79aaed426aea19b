#include "train/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "train/fields.h"

static const char *const recipes[] = {"default", "paper", "poster", NULL};
static const char *const optimisers[] = {"default", "adamw", "sgd", NULL};
static const char *const inits[] = {"default", "he", "glorot", "hcore", NULL};
static const char *const scopes[] = {"all", "convolutions", "dense", NULL};
static const char *const variances[] = {"poster", "he", NULL};
static const char *const controls[] = {"none", "equal-cores", "zero-means", NULL};
static const char *const augments[] = {"default", "none", "light", "crops", "gentle", NULL};
static const char *const crops[] = {"default", "none", "foreground", NULL};
static const char *const graphs[] = {"default", "dense", "core-periphery", "file", NULL};
static const char *const formats[] = {"default", "edges", "matrix", NULL};
static const char *const masks[] = {"default", "exclude", "multiply", NULL};
static const char *const assigns[] = {"default", "shared", "gradient", "attention", NULL};

#define AT(member) .offset = offsetof(Settings, options.member)

static const Field fields[] = {
    {"from", FIELD_TEXT, AT(model.from)},
    {"arch", FIELD_TEXT, AT(model.arch)},
    {"height", FIELD_INT, AT(model.height)},
    {"width", FIELD_INT, AT(model.width)},
    {"graph", FIELD_CHOICE, AT(model.wiring.graph), graphs},
    {"nodes", FIELD_INT, AT(model.wiring.nodes)},
    {"core", FIELD_INT, AT(model.wiring.core)},
    {"graph-path", FIELD_TEXT, AT(model.wiring.file.path)},
    {"format", FIELD_CHOICE, AT(model.wiring.file.format), formats},
    {"density", FIELD_OPTIONAL, AT(model.wiring.file.cut.density)},
    {"threshold", FIELD_OPTIONAL, AT(model.wiring.file.cut.threshold)},
    {"core-nodes", FIELD_TEXT, AT(model.wiring.file.core)},
    {"p_cc", FIELD_REAL, AT(model.wiring.p_cc)},
    {"p_cp", FIELD_REAL, AT(model.wiring.p_cp)},
    {"p_pp", FIELD_REAL, AT(model.wiring.p_pp)},
    {"exact-core", FIELD_FLAG, AT(model.wiring.exact_core)},
    {"trim-graph", FIELD_FLAG, AT(model.wiring.trim_graph)},
    {"mask", FIELD_CHOICE, AT(model.wiring.mask), masks},
    {"assign", FIELD_CHOICE, AT(model.wiring.assign), assigns},
    {"dense-blocks", FIELD_OPTIONAL, AT(model.wiring.dense_blocks)},
    {"images-path", FIELD_TEXT, AT(reading.images)},
    {"file-column", FIELD_TEXT, AT(reading.file_column)},
    {"label-column", FIELD_TEXT, AT(reading.label_column)},
    {"group-column", FIELD_TEXT, AT(reading.group_column)},
    {"group-pattern", FIELD_TEXT, AT(reading.group_pattern)},
    {"label-map", FIELD_TEXT, AT(reading.label_map)},
    {"crop", FIELD_CHOICE, AT(crop), crops},
    {"speedup", FIELD_REAL, AT(model.wiring.speedup)},
    {"schedule", FIELD_TEXT, AT(model.wiring.schedule)},
    {"val", FIELD_OPTIONAL, AT(val.fraction)},
    {"val-path", FIELD_TEXT, AT(val.path)},
    {"test", FIELD_OPTIONAL, AT(test.fraction)},
    {"test-path", FIELD_TEXT, AT(test.path)},
    {"cv", FIELD_INT, AT(folds)},
    {"limit", FIELD_INT64, AT(limit)},
    {"recipe", FIELD_CHOICE, AT(recipe), recipes},
    {"init", FIELD_CHOICE, AT(init.method), inits},
    {"pretrain", FIELD_OPTIONAL, AT(init.pretrain)},
    {"scope", FIELD_CHOICE, AT(init.redraw.scope), scopes},
    {"variance", FIELD_CHOICE, AT(init.redraw.variance), variances},
    {"control", FIELD_CHOICE, AT(init.redraw.control), controls},
    {"discard-weights", FIELD_FLAG, AT(init.discard_weights)},
    {"optimiser", FIELD_CHOICE, AT(optimiser), optimisers},
    {"augment", FIELD_CHOICE, AT(augment), augments},
    {"epochs", FIELD_INT, AT(epochs)},
    {"batch", FIELD_INT, AT(batch)},
    {"lr", FIELD_REAL, AT(learning_rate)},
    {"warmup", FIELD_OPTIONAL, AT(warmup_epochs)},
    {"weight-decay", FIELD_OPTIONAL, AT(weight_decay)},
    {"label-smoothing", FIELD_OPTIONAL, AT(label_smoothing)},
    {"layer-decay", FIELD_OPTIONAL, AT(layer_decay)},
    {"clip", FIELD_OPTIONAL, AT(clip)},
    {"head-only", FIELD_FLAG, AT(head_only)},
    {"patience", FIELD_INT, AT(patience)},
    {"seed", FIELD_INT64, .offset = offsetof(Settings, seed)},
    {0},
};

json_t *settings_to_json(const Settings *settings) {
    return fields_to_json(fields, settings);
}

pith_status settings_write(const char *folder, const Settings *settings) {
    Path path;
    TRY(path_format(&path, "%s/" SETTINGS_FILE, folder));
    return json_write(path.text, settings_to_json(settings));
}

static bool may_change(const char *name) {
    return strcmp(name, "patience") == 0 || strstr(name, "-path");
}

static pith_status fail_changed(const char *folder, const char *name, const json_t *stored) {
    char *was = json_dumps(stored, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    error_set("--resume: the run in %s began with %s %s; leave that option out, or start again "
              "with --overwrite",
              folder, name, was ? was : "at its default");
    free(was);
    return PITH_BAD_OPTION;
}

/* Leaves in `stored` only what `given` does not have. */
static pith_status compare(const char *folder, json_t *given, json_t *stored) {
    const char *name;
    json_t *value;
    json_object_foreach(given, name, value) {
        const json_t *was = json_object_get(stored, name);
        if (!may_change(name) && !json_equal(value, was))
            return fail_changed(folder, name, was);
        json_object_del(stored, name);
    }
    return PITH_OK;
}

pith_status settings_resume(Arena *arena, const char *folder, Settings *settings) {
    Path path;
    json_t *stored;
    TRY(path_format(&path, "%s/" SETTINGS_FILE, folder));
    TRY(json_read(path.text, &stored));
    json_t *given = settings_to_json(settings);
    pith_status status = given ? compare(folder, given, stored) : FAIL_NO_MEMORY();
    if (status == PITH_OK)
        status = fields_from_json(arena, fields, stored, path.text, settings);
    json_decref(given);
    json_decref(stored);
    return status;
}
