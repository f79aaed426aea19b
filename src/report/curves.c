/* A run's history: as line charts in the report, and as a table in metrics.csv. */
#include <math.h>
#include <stddef.h>

#include "base/numbers.h"
#include "report/plot.h"
#include "report/sections.h"

typedef struct {
    const char *name;
    size_t field; /* where its double is in a pith_epoch */
} Curve;

typedef struct {
    const char *name;
    PlotAxis axis;
    Curve curves[2];
} Chart;

static const Chart CHARTS[] = {
    {"loss",
     {.title = "Loss"},
     {{"training", offsetof(pith_epoch, loss)}, {"validation", offsetof(pith_epoch, val_loss)}}},
    {"accuracy",
     {"Validation accuracy", .percent = true},
     {{"plain", offsetof(pith_epoch, val_accuracy)},
      {"balanced", offsetof(pith_epoch, val_balanced_accuracy)}}},
};

static pith_status draw_chart(Page *page, const Report *report, const Chart *chart) {
    PlotSeries series[COUNT_OF(chart->curves)];
    for (size_t s = 0; s < COUNT_OF(series); s++) {
        PlotPoint *points;
        TRY_NEW(&page->arena, points, report->history_count);
        for (int i = 0; i < report->history_count; i++) {
            const pith_epoch *epoch = &report->history[i];
            points[i].x = epoch->epoch;
            points[i].y = *(const double *)((const char *)epoch + chart->curves[s].field);
        }
        series[s] = (PlotSeries){chart->curves[s].name, points, report->history_count, PLOT_LINE};
    }
    plot_draw(page, &(Plot){chart->name, chart->axis.title, .x = {"Epoch", .whole = true},
                            .y = chart->axis, series, COUNT_OF(series),
                            .mark = {true, report->result->best_epoch}});
    return PITH_OK;
}

static void write_choice(Page *page, const Report *report) {
    const pith_train_result *result = report->result;
    page_print(page, "<p>%s", report->folds ? "This is of the model for new images. " : "");
    if (result->best_epoch > result->epochs)
        page_print(page, "The model from within epoch %d was kept", result->best_epoch);
    else if (result->epochs > 0)
        page_print(page, "Epoch %d of %d was kept (the dashed line)", result->best_epoch,
                   result->epochs);
    else
        page_print(page, "The head was fitted on frozen features");
    if (result->val.images == 0)
        page_print(page, "; there were no validation images to choose or calibrate by");
    for (const pith_epoch *epoch = report->history;
         result->val.images > 0 && epoch < report->history + report->history_count; epoch++)
        if (epoch->epoch == result->best_epoch)
            page_print(page, ", and calibrated on the validation images with a temperature of %.2f",
                       epoch->temperature);
    page_print(page, ".%s</p>\n",
               report->history[0].epoch == 0 && result->epochs > 0
                   ? " Epoch 0 is the head, fitted on frozen features."
                   : "");
}

pith_status section_curves(Page *page, const Report *report) {
    if (report->history_count == 0)
        return PITH_OK;
    page_print(page, "<h2>Training</h2>\n");
    write_choice(page, report);
    if (report->history_count == 1)
        return PITH_OK;
    page_print(page, "<div class='row'>\n");
    for (size_t i = 0; i < COUNT_OF(CHARTS); i++)
        TRY(draw_chart(page, report, &CHARTS[i]));
    page_print(page, "</div>\n");
    return PITH_OK;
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
