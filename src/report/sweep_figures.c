/* A sweep's pictures: the grid's heat maps, and the settings' curves. */
#include <math.h>

#include "base/moments.h"
#include "base/numbers.h"
#include "report/heat_map.h"
#include "report/plot.h"
#include "report/sweep_report.h"

enum { MOST_CURVES = 7 }; /* a baseline, and a curve of each colour */

static double accuracy_to_map(const pith_sweep_setting *setting) {
    return isnan(setting->first_round_accuracy) ? setting->accuracy : setting->first_round_accuracy;
}

static double ratio_to_map(const pith_sweep_setting *setting) {
    return setting->connection_ratio;
}

/* `dense` is followed by the `count` graphs of its grid. */
static pith_status draw_map(Page *page, HeatMap map, const pith_sweep_setting *dense,
                            double (*value_of)(const pith_sweep_setting *setting)) {
    HeatCell *cells;
    TRY_NEW(&page->arena, cells, map.count);
    for (int i = 0; i < map.count; i++) {
        const pith_sweep_setting *setting = dense + 1 + i;
        cells[i] =
            (HeatCell){setting->nodes, setting->core, value_of(setting), setting->sweet_spot};
    }
    if (dense->variant > 0)
        TRY_SET(map.name, arena_format(&page->arena, "%s-%d", map.name, dense->variant + 1));
    map.cells = cells;
    map.diagonal = value_of(dense);
    page_print(page, "<figure>");
    heat_map_draw(page, &map);
    page_print(page, "</figure>\n");
    return PITH_OK;
}

pith_status sweep_heat_maps(Page *page, const SweepReport *report) {
    const pith_sweep_options *options = report->options;
    const pith_sweep_result *result = report->result;
    if (!options->grid)
        return PITH_OK;
    int each = result->plan.settings / options->variant_count;
    page_print(page, "<h2>The grid</h2>\n<p>The diagonal is the dense model. A red cross marks a "
                     "sweet spot.</p>\n");
    for (int variant = 0; variant < options->variant_count; variant++) {
        const pith_sweep_setting *dense = &result->settings[variant * each];
        const char *title = result->plan.rounds > 1 ? "Validation accuracy in the first round"
                                                    : "Mean validation accuracy";
        page_print(page, "<p><b>");
        page_text(page, options->variants[variant].name);
        page_print(page, "</b></p><div class='row'>\n");
        TRY(draw_map(page, (HeatMap){"accuracy", title, "orange", options->grid, .count = each - 1},
                     dense, accuracy_to_map));
        TRY(draw_map(page,
                     (HeatMap){"connection-ratio", "Connection ratio", "blue", options->grid,
                               .count = each - 1},
                     dense, ratio_to_map));
        page_print(page, "</div>\n");
    }
    return PITH_OK;
}

/* The mean over the last round's runs, at each epoch that any of them reached. */
static pith_status mean_curve(Arena *arena, const SweepReport *report, int setting, size_t field,
                              PlotSeries *series) {
    int epochs = 0;
    for (int i = 0; i < report->run_count; i++)
        epochs = MAX(epochs, report->runs[i].history_count + 1);
    Moments *means;
    PlotPoint *points;
    TRY_NEW(arena, means, epochs);
    TRY_NEW(arena, points, epochs);
    for (int i = 0; i < report->run_count; i++) {
        const pith_sweep_run *run = &report->runs[i];
        if (report->setting_of[i] != setting || run->round < report->result->plan.rounds)
            continue;
        for (const pith_epoch *epoch = run->history; epoch < run->history + run->history_count;
             epoch++)
            if (epoch->epoch >= 0 && epoch->epoch < epochs)
                moments_add(&means[epoch->epoch], *(const double *)((const char *)epoch + field));
    }
    for (int epoch = 0; epoch < epochs; epoch++)
        points[epoch] = (PlotPoint){epoch, .y = moments_mean(means[epoch])};
    const pith_sweep_setting *own = &report->result->settings[setting];
    bool is_baseline = setting == report->result->settings->baseline;
    *series = (PlotSeries){own->name, points, epochs, is_baseline ? PLOT_REFERENCE : PLOT_CURVE};
    return PITH_OK;
}

static pith_status draw_curves(Page *page, const SweepReport *report, size_t field, Plot plot) {
    const int *order = report->result->ranking;
    int baseline = report->result->settings->baseline;
    PlotSeries series[MOST_CURVES];
    TRY(mean_curve(&page->arena, report, baseline, field, &series[plot.series_count++]));
    for (int rank = 0; rank < report->result->plan.settings && plot.series_count < MOST_CURVES;
         rank++)
        if (order[rank] != baseline && report->result->settings[order[rank]].runs > 0)
            TRY(mean_curve(&page->arena, report, order[rank], field, &series[plot.series_count++]));
    plot.series = series;
    plot.x = (PlotAxis){"Epoch", .whole = true};
    plot.y.title = plot.title;
    plot_draw(page, &plot);
    return PITH_OK;
}

pith_status sweep_curves(Page *page, const SweepReport *report) {
    page_print(page,
               "<h2>Curves</h2>\n<p>The baseline and the best settings, each as the mean over its "
               "seeds.</p>\n<div class='row'>\n");
    TRY(draw_curves(page, report, offsetof(pith_epoch, val_accuracy),
                    (Plot){"accuracy-curves", "Validation accuracy", .y.percent = true}));
    if (report->options->test_curves)
        TRY(draw_curves(page, report, offsetof(pith_epoch, test_accuracy.value),
                        (Plot){"test-curves", "Test accuracy", .y.percent = true}));
    TRY(draw_curves(page, report, offsetof(pith_epoch, loss),
                    (Plot){"loss-curves", .title = "Training loss"}));
    page_print(page, "</div>\n");
    return PITH_OK;
}
