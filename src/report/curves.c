/* A run's history: as line charts in the report, and as a table in metrics.csv. */
#include <math.h>
#include <stddef.h>

#include "base/numbers.h"
#include "report/sections.h"

enum { LEFT = 52, RIGHT = 408, TOP = 12, BOTTOM = 208, MOST_DOTS = 40 };

typedef struct {
    const char *name, *colour;
    size_t field; /* where its double is in a pith_epoch */
} Series;

typedef struct {
    const char *title, *unit;
    double scale;
    Series series[2];
} Chart;

static const Chart CHARTS[] = {
    {"Loss",
     "",
     1,
     {{"training", "blue", offsetof(pith_epoch, loss)},
      {"validation", "orange", offsetof(pith_epoch, val_loss)}}},
    {"Validation accuracy",
     "%",
     100,
     {{"balanced", "violet", offsetof(pith_epoch, val_balanced_accuracy)},
      {"plain", "orange", offsetof(pith_epoch, val_accuracy)}}},
};

static double field_of(const pith_epoch *epoch, size_t field) {
    return *(const double *)((const char *)epoch + field);
}

typedef struct {
    double low, high, step;
} Axis;

/* The least of 1, 2 or 5 times a power of ten that cuts `span` into at most five parts. */
static double round_step(double span) {
    double power = pow(10, floor(log10(span / 5))), ratio = span / 5 / power;
    return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* False when the chart has no points. */
static bool find_value_axis(const Report *report, const Chart *chart, Axis *axis) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < report->history_count; i++) {
        for (size_t s = 0; s < COUNT_OF(chart->series); s++) {
            double value = chart->scale * field_of(&report->history[i], chart->series[s].field);
            low = isfinite(value) ? fmin(low, value) : low;
            high = isfinite(value) ? fmax(high, value) : high;
        }
    }
    if (low > high)
        return false;
    double least_span = fmax(high / 50, 0.01); /* a flat line still needs an axis */
    low = fmax(0, fmin(low, high - least_span));
    high = fmax(high, low + least_span);
    double step = round_step(high - low);
    *axis = (Axis){floor(low / step) * step, ceil(high / step) * step, step};
    return true;
}

static double place(Axis axis, double value, double from, double to) {
    double share = axis.high > axis.low ? (value - axis.low) / (axis.high - axis.low) : 0.5;
    return from + share * (to - from);
}

static void draw_axes(Page *page, const Chart *chart, Axis epochs, Axis values) {
    for (int tick = 0; tick <= lround((values.high - values.low) / values.step); tick++) {
        double value = values.low + tick * values.step, y = place(values, value, BOTTOM, TOP);
        page_print(page, "<path class='rule' d='M%d %.1fH%d'/>", LEFT, y, RIGHT);
        page_print(page, "<text x='%d' y='%.1f' text-anchor='end'>%.4g%s</text>\n", LEFT - 8, y + 4,
                   value, chart->unit);
    }
    int step = (int)epochs.step;
    for (int epoch = ROUND_UP((int)epochs.low, step); epoch <= epochs.high; epoch += step)
        page_print(page, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>\n",
                   place(epochs, epoch, LEFT, RIGHT), BOTTOM + 20, epoch);
}

/* False when it has no points. */
static bool draw_series(Page *page, const Report *report, const Chart *chart, const Series *series,
                        Axis epochs, Axis values) {
    int points = 0;
    page_print(page, "<g class='%s'>", series->colour);
    double last_x = 0, last_y = 0;
    for (int i = 0; i < report->history_count; i++) {
        double value = chart->scale * field_of(&report->history[i], series->field);
        if (!isfinite(value))
            continue;
        int epoch = report->history[i].epoch;
        double x = place(epochs, epoch, LEFT, RIGHT), y = place(values, value, BOTTOM, TOP);
        if (points++ > 0)
            page_print(page, "<path class='line' d='M%.1f %.1fL%.1f %.1f'/>", last_x, last_y, x, y);
        page_print(page, "<circle cx='%.1f' cy='%.1f' r='%d'><title>epoch %d: %.4g%s</title>", x, y,
                   report->history_count <= MOST_DOTS ? 3 : 1, epoch, value, chart->unit);
        page_print(page, "</circle>\n");
        last_x = x;
        last_y = y;
    }
    page_print(page, "</g>\n");
    return points > 0;
}

static void draw_chart(Page *page, const Report *report, const Chart *chart, Axis epochs) {
    Axis values;
    if (!find_value_axis(report, chart, &values))
        return;
    page_print(page, "<figure><svg viewBox='0 0 420 236' role='img' aria-label='%s by epoch'>\n",
               chart->title);
    draw_axes(page, chart, epochs, values);
    page_print(page, "<path class='kept' d='M%.1f %dV%d'/>\n",
               place(epochs, report->result->best_epoch, LEFT, RIGHT), TOP, BOTTOM);
    bool drawn[COUNT_OF(chart->series)];
    for (size_t s = 0; s < COUNT_OF(drawn); s++)
        drawn[s] = draw_series(page, report, chart, &chart->series[s], epochs, values);
    page_print(page, "</svg><figcaption>%s by epoch:", chart->title);
    for (size_t s = 0; s < COUNT_OF(drawn); s++)
        if (drawn[s])
            page_print(page, " <b class='%s'>&#9679;&nbsp;%s</b>", chart->series[s].colour,
                       chart->series[s].name);
    page_print(page, "</figcaption></figure>\n");
}

void section_curves(Page *page, const Report *report) {
    if (report->history_count == 0)
        return;
    int first = report->history[0].epoch, last = report->history[report->history_count - 1].epoch;
    Axis epochs = {first, last, round(round_step(MAX(last - first, 5)))};
    page_print(page, "<h2>Training</h2>\n<p>The dashed line marks the epoch that was kept.%s</p>\n",
               first == 0 ? " Epoch 0 is the head, fitted on frozen features." : "");
    page_print(page, "<div class='row'>\n");
    for (size_t i = 0; i < COUNT_OF(CHARTS); i++)
        draw_chart(page, report, &CHARTS[i], epochs);
    page_print(page, "</div>\n");
}

pith_status report_write_metrics(const pith_epoch *history, int count, const char *path) {
    Page page;
    TRY(page_begin(path, &page));
    page_print(&page, "epoch,loss,val_loss,val_accuracy,val_balanced_accuracy,learning_rate,"
                      "images_per_s,seconds\n");
    for (int row = 0; row < count; row++) {
        const pith_epoch *epoch = &history[row];
        const double cells[] = {epoch->loss,          epoch->val_loss,
                                epoch->val_accuracy,  epoch->val_balanced_accuracy,
                                epoch->learning_rate, epoch->images_per_s,
                                epoch->seconds};
        page_print(&page, "%d", epoch->epoch);
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            page_print(&page, isfinite(cells[i]) ? ",%.9g" : ",", cells[i]);
        page_print(&page, "\n");
    }
    return page_finish(&page);
}
