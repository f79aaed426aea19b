/* A sweep's settings, and the device and the data that they share. */
#include <stdlib.h>

#include "api/open.h"
#include "api/sweep.h"
#include "base/monitor.h"

static json_t *data_settings(const pith_train_options *from) {
    const Settings data = {
        .options = {
            .reading = from->reading, .val = from->val, .test = from->test, .limit = from->limit}};
    return settings_to_json(&data);
}

/* A model that Pith trained has a say in the split, since its own images must stay out of the test.
 */
static pith_status check_splits_alike(const pith_train_options *a, const pith_train_options *b) {
    json_t *own = data_settings(a), *other = data_settings(b);
    const bool compared = own && other;
    bool alike = json_equal(own, other) && a->data && b->data && strcmp(a->data, b->data) == 0;
    json_decref(own);
    json_decref(other);
    if (!compared)
        return FAIL_NO_MEMORY();
    const char *from = a->model.from, *other_from = b->model.from;
    if (alike && ((from && other_from && strcmp(from, other_from) == 0) ||
                  (!is_own_model(from) && !is_own_model(other_from))))
        return PITH_OK;
    return FAIL(PITH_BAD_OPTION, "all settings share one split of the data; vary no option that "
                                 "decides it, nor a starting model that Pith trained");
}

static pith_status preview_variant(Sweep *sweep, int index, Run *run) {
    const pith_variant *variants = sweep->options->variants;
    pith_train_options options = variants[index].options;
    pith_wiring_options *wiring = &options.model.wiring;
    options.out = sweep->options->out;
    if (options.folds)
        return FAIL(PITH_BAD_OPTION, "a sweep chooses on one split; leave out --cv");
    TRY(check_splits_alike(&options, &variants[0].options));
    if (sweep->options->grid && wiring->graph != PITH_GRAPH_DEFAULT)
        return FAIL(PITH_BAD_OPTION, "--grid chooses the graphs; leave out --graph");
    if (sweep->options->grid)
        wiring->graph = PITH_GRAPH_CORE_PERIPHERY;
    TRY(run_preview(&options, &sweep->runtime, run));
    sweep->variants[index] = run->settings;
    int patches = sweep->options->grid ? model_patches(&run->model) : 0;
    sweep->patches = index == 0 ? patches : MIN(sweep->patches, patches);
    return index == 0 ? run_open_data(run, sweep->backend, &sweep->dataset) : PITH_OK;
}

static pith_status preview_variants(Sweep *sweep) {
    TRY_NEW(&sweep->arena, sweep->variants, sweep->options->variant_count);
    for (int index = 0; index < sweep->options->variant_count; index++) {
        Run run = {0};
        pith_status status = preview_variant(sweep, index, &run);
        run_close(&run);
        const char *name = sweep->options->variants[index].name;
        if (status == PITH_BAD_OPTION && name && *name)
            error_set("the setting %s: %s", name, pith_error_message());
        TRY(status);
    }
    if (sweep->dataset.parts[PART_VAL].count == 0)
        return FAIL(PITH_BAD_OPTION, "a sweep chooses on validation images; give a --val above 0");
    if (sweep->options->test_curves && sweep->dataset.parts[PART_TEST].count == 0)
        return FAIL(PITH_BAD_OPTION, "--test-curves needs test images; give --test");
    return PITH_OK;
}

static pith_status add_setting(Sweep *sweep, int variant, const char *graph, int nodes, int core) {
    const char *name = sweep->options->variants[variant].name;
    pith_sweep_setting *setting = &sweep->settings[sweep->count++];
    *setting = (pith_sweep_setting){.nodes = nodes, .core = core, .variant = variant};
    name = name && *name ? name : *graph ? "" : "default";
    TRY_SET(setting->name,
            arena_format(sweep->kept, "%s%s%s", name, *name && *graph ? " " : "", graph));
    return PITH_OK;
}

/* The graphs that are all core are one and the same model, the dense one. */
static pith_status add_grid(Sweep *sweep, int variant) {
    int step = sweep->options->grid, dense = sweep->count;
    TRY(add_setting(sweep, variant, "graph=dense", 0, 0));
    for (int nodes = 2 * step; nodes <= sweep->patches; nodes += step) {
        for (int core = step; core < nodes; core += step) {
            char graph[40];
            snprintf(graph, sizeof graph, "graph=%d,%d", nodes, core);
            TRY(add_setting(sweep, variant, graph, nodes, core));
        }
    }
    for (int setting = dense; setting < sweep->count; setting++)
        sweep->settings[setting].baseline = dense;
    return PITH_OK;
}

/* An option may have no effect in some combinations, as --pretrain has none with --init he. */
static pith_status add_unless_repeated(Sweep *sweep, int variant, json_t *seen) {
    const pith_variant *own = &sweep->options->variants[variant];
    Settings effective = sweep->variants[variant];
    if (effective.options.init.method != PITH_INIT_HCORE)
        effective.options.init = (pith_init_options){.method = effective.options.init.method};
    json_t *settings = settings_to_json(&effective);
    char *key = json_print(settings, JSON_COMPACT);
    bool repeats = key && json_object_get(seen, key);
    bool noted = json_object_set_new(seen, key, settings) == 0;
    free(key);
    if (!noted)
        return FAIL_NO_MEMORY();
    if (!repeats)
        return add_setting(sweep, variant, "", own->options.model.wiring.nodes,
                           own->options.model.wiring.core);
    monitor_notice(&sweep->runtime.monitor,
                   "%s: left out, as it trains just as an earlier setting does",
                   own->name ? own->name : "a variant");
    return PITH_OK;
}

static pith_status add_variants(Sweep *sweep) {
    json_t *seen = json_object();
    pith_status status = PITH_OK;
    for (int variant = 0; status == PITH_OK && variant < sweep->options->variant_count; variant++)
        status = add_unless_repeated(sweep, variant, seen);
    json_decref(seen);
    int baseline = 0;
    for (int setting = sweep->count - 1; setting >= 0; setting--)
        if (sweep->options->variants[sweep->settings[setting].variant].options.model.wiring.graph ==
            PITH_GRAPH_DENSE)
            baseline = setting;
    for (int setting = 0; setting < sweep->count; setting++)
        sweep->settings[setting].baseline = baseline;
    return status;
}

static pith_status list_settings(Sweep *sweep) {
    int step = sweep->options->grid, variants = sweep->options->variant_count;
    int sizes = step ? sweep->patches / step : 1;
    if (step && sizes < 2)
        return FAIL(PITH_BAD_OPTION,
                    "--grid %d: the model has %d patches; give at most half of that", step,
                    sweep->patches);
    double count = variants * (1 + sizes * (sizes - 1.0) / 2);
    if (count * sweep->seeds > MAX_SWEEP_RUNS)
        return FAIL(PITH_BAD_OPTION,
                    "that is %.0f runs, and the limit is %d; use a coarser --grid, or "
                    "fewer seeds or values",
                    count * sweep->seeds, MAX_SWEEP_RUNS);
    TRY_NEW(sweep->kept, sweep->settings, count);
    for (int variant = 0; step && variant < variants; variant++)
        TRY(add_grid(sweep, variant));
    return step ? PITH_OK : add_variants(sweep);
}

pith_status sweep_plan(Sweep *sweep) {
    TRY(open_device(&sweep->runtime, &sweep->backend));
    TRY(preview_variants(sweep));
    TRY(list_settings(sweep));
    sweep_lay_out_rounds(sweep);
    return sweep_begin_round(sweep, 0);
}
