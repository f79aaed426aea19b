/* The ROC curves, and whether the model is right as often as it claims. */
#include "base/numbers.h"
#include "base/rank.h"
#include "report/plot.h"
#include "report/sections.h"
#include "train/intervals.h"
#include "train/tally.h"

enum { MOST_CURVES = 6 };

/* A curve keeps a point only once it has moved this far, so its size does not grow with the data.
 */
static const double LEAST_STEP = 0.002;

static const PlotPoint DIAGONAL[] = {{.x = 0, .y = 0}, {.x = 1, .y = 1}};

static PlotAxis share_axis(const char *title) {
    return (PlotAxis){title, 0, 1, .percent = true};
}

static pith_status trace_roc(Arena *arena, const Tally *tally, int label, double members,
                             PlotSeries *series) {
    int levels = tally->rankings[label].levels, count = 1;
    PlotPoint *points, at = {0};
    TRY_NEW(arena, points, levels + 1);
    for (int i = levels - 1; i >= 0; i--) {
        const Level level = ranking_level(&tally->rankings[label], i);
        at.x += level.others / ((double)tally->outcomes.cases - members);
        at.y += level.members / members;
        if (i == 0 || at.x + at.y >= points[count - 1].x + points[count - 1].y + LEAST_STEP)
            points[count++] = at;
    }
    *series = (PlotSeries){.points = points, count, PLOT_CURVE};
    return PITH_OK;
}

static pith_status draw_roc(Page *page, const Tally *tally, const pith_scores *scores,
                            const char *const *names) {
    if (isnan(scores->auroc))
        return PITH_OK;
    float *errors;
    int *order, count = 1;
    TRY_NEW(&page->arena, errors, scores->classes);
    TRY_NEW(&page->arena, order, scores->classes);
    bool all = scores->classes <= MOST_CURVES;
    for (int label = 0; label < scores->classes; label++)
        errors[label] = all ? 0 : (float)(1 - scores->per_class[label].auroc);
    rank_descending(errors, scores->classes, order);
    PlotSeries series[1 + MOST_CURVES] = {{NULL, DIAGONAL, COUNT_OF(DIAGONAL), PLOT_REFERENCE}};
    for (int i = 0; i < MIN(scores->classes, MOST_CURVES); i++) {
        const pith_class_scores *own = &scores->per_class[order[i]];
        if (own->count == 0)
            continue;
        TRY(trace_roc(&page->arena, tally, order[i], (double)own->count, &series[count]));
        series[count++].name = names[order[i]];
    }
    plot_draw(page, &(Plot){"roc", "ROC curves",
                            all ? "ROC curves: each class against the rest. The diagonal is chance."
                                : "ROC curves of the hardest classes, each against the rest.",
                            share_axis("False positives (1 - specificity)"),
                            share_axis("Sensitivity"), series, count, .square = true});
    return PITH_OK;
}

static pith_status draw_reliability(Page *page, const Tally *tally, const pith_scores *scores) {
    ConfidenceBin bins[CONFIDENCE_BINS];
    PlotPoint points[CONFIDENCE_BINS];
    tally_bins(tally, NULL, 0, bins);
    for (int i = 0; i < CONFIDENCE_BINS; i++) {
        double right = bins[i].hits / bins[i].cases;
        pith_interval interval = wilson_interval(right, bins[i].cases);
        points[i] = (PlotPoint){bins[i].confidence / bins[i].cases, right, interval.low,
                                .high = interval.high};
    }
    const PlotSeries series[] = {{NULL, DIAGONAL, COUNT_OF(DIAGONAL), PLOT_REFERENCE},
                                 {NULL, points, CONFIDENCE_BINS, PLOT_DOTS}};
    const char *caption;
    TRY_SET(caption, arena_format(&page->arena,
                                  "Calibration: on the diagonal, the model is right as often as it "
                                  "claims. The mean gap is %.1f points.",
                                  100 * scores->calibration_error));
    plot_draw(page, &(Plot){"calibration", "Calibration", caption,
                            share_axis("Probability of the answer"), share_axis("Right answers"),
                            series, COUNT_OF(series), .square = true});
    return PITH_OK;
}

pith_status figures_of_probabilities(Page *page, const Outcomes *outcomes,
                                     const pith_scores *scores, const char *const *names) {
    Tally tally;
    TRY(tally_create(&page->arena, outcomes, &tally));
    TRY(draw_roc(page, &tally, scores, names));
    return draw_reliability(page, &tally, scores);
}
