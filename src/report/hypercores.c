/* What Hcore-Init found: each redrawn layer's core numbers. */
#include "base/numbers.h"
#include "base/rank.h"
#include "io/json.h"
#include "report/plot.h"
#include "report/sections.h"
#include "train/restart.h"

enum { MOST_PLOTS = 6, MOST_POINTS = 200 };

typedef struct {
    double *values; /* in ascending order */
    int count;
} Cores;

static pith_status read_cores(Page *page, const json_t *layer, int negative, Cores *cores) {
    const json_t *list = json_object_get(layer, negative ? "negative" : "positive");
    cores->count = (int)json_array_size(list);
    if (cores->count == 0)
        return FAIL(PITH_BAD_INPUT, CORES_FILE ": a layer has no core numbers; remove the file");
    TRY_NEW(&page->arena, cores->values, cores->count);
    for (int i = 0; i < cores->count; i++)
        cores->values[i] = json_number_value(json_array_get(list, (size_t)i));
    sort_ascending(cores->values, (size_t)cores->count);
    return PITH_OK;
}

static bool is_convolution(const json_t *layer) {
    return json_is_true(json_object_get(layer, "convolution"));
}

static pith_status write_row(Page *page, const json_t *layer) {
    page_print(page, "<tr><td>");
    page_text(page, json_text_at(layer, "name", ""));
    for (int negative = 0; negative < 2; negative++) {
        Cores cores;
        TRY(read_cores(page, layer, negative, &cores));
        if (!negative)
            page_print(page, "</td><td class='number'>%d %s", cores.count,
                       is_convolution(layer) ? "filters" : "outputs");
        page_print(page, "</td><td class='number'>%.3g (%.3g to %.3g)",
                   cores.values[(cores.count - 1) / 2], cores.values[0],
                   cores.values[cores.count - 1]);
    }
    page_print(page, "</td><td class='number'>%.3g</td></tr>\n",
               json_number_value(json_object_get(layer, "deviation")));
    return PITH_OK;
}

static pith_status draw_layer(Page *page, const json_t *layer, size_t index) {
    PlotPoint points[2][MOST_POINTS];
    PlotSeries series[2];
    for (int negative = 0; negative < 2; negative++) {
        Cores cores;
        TRY(read_cores(page, layer, negative, &cores));
        const int shown = MIN(cores.count, MOST_POINTS);
        for (int i = 0; i < shown; i++) {
            const int64_t rank = (int64_t)i * (cores.count - 1) / MAX(shown - 1, 1);
            points[negative][i] =
                (PlotPoint){(double)rank + 1, .y = cores.values[cores.count - 1 - rank]};
        }
        series[negative] = (PlotSeries){negative ? "negative weights" : "positive weights",
                                        points[negative], shown, PLOT_CURVE};
    }
    const char *name, *title = json_text_at(layer, "name", "");
    TRY_SET(name, arena_format(&page->arena, "cores-%zu", index + 1));
    plot_draw(page, &(Plot){name, title, title,
                            .x = {is_convolution(layer) ? "Filters, by rank" : "Outputs, by rank",
                                  .whole = true},
                            .y = {.title = "Core number"}, series, 2});
    return PITH_OK;
}

static pith_status write_section(Page *page, const json_t *record) {
    const json_t *layers = json_object_get(record, "layers");
    const size_t count = json_array_size(layers), plots = MIN(count, MOST_PLOTS);
    page_print(page,
               "<h2>Hypercores</h2>\n<p>After epoch %lld, these layers were drawn anew from "
               "their core numbers, and training began again. A filter's number is the mean over "
               "its output positions. All of them are in " CORES_FILE ".</p>\n<div class='row'>\n",
               (long long)json_integer_value(json_object_get(record, "epoch")));
    for (size_t i = 0; i < plots; i++) {
        const size_t index = i * (count - 1) / MAX(plots - 1, 1);
        TRY(draw_layer(page, json_array_get(layers, index), index));
    }
    page_print(page, "</div>\n<table><caption>Core numbers: the median, and the range.</caption>\n"
                     "<tr><th>Layer</th><th class='number'>Size</th>"
                     "<th class='number'>Positive weights</th>"
                     "<th class='number'>Negative weights</th>"
                     "<th class='number'>Deviation of the draw</th></tr>\n");
    for (size_t i = 0; i < count; i++)
        TRY(write_row(page, json_array_get(layers, i)));
    page_print(page, "</table>\n");
    return PITH_OK;
}

pith_status section_hypercores(Page *page, const Report *report) {
    if (!report->cores_file)
        return PITH_OK;
    json_t *record;
    TRY(json_read(report->cores_file, &record));
    const pith_status status = write_section(page, record);
    json_decref(record);
    return status;
}
