/* Accuracy against speed, over a range of foldings of one model. */
#include "api/evaluate.h"
#include "base/monitor.h"
#include "report/plot.h"

static const double timed_seconds = 1;

/* Its cross-validated models are opened from `source`, and so follow. */
static pith_status refold(pith_model *model, double speedup) {
    model->source.wiring.speedup = speedup;
    model->source.wiring.schedule = NULL;
    return wiring_apply(&model->model, &(pith_wiring_options){.speedup = speedup}, 0, NULL);
}

/* On whatever pixels the seat holds: no image takes longer than another. */
static pith_status time_seat(Arena *arena, Seat *seat, double *images_per_s) {
    Predictions out = {0};
    TRY_NEW(arena, out.logits, (size_t)seat->batch * (size_t)seat->network.model->classes);
    TRY(network_predict(&seat->network, seat->pixels.memory, seat->batch, out));
    double start = seconds_now(), images = 0;
    for (; seconds_now() - start < timed_seconds; images += seat->batch)
        TRY(network_predict(&seat->network, seat->pixels.memory, seat->batch, out));
    *images_per_s = images / (seconds_now() - start);
    return PITH_OK;
}

static pith_status time_network(Arena *arena, pith_model *model, double *images_per_s) {
    Seat *seat;
    TRY(seat_take(model->seats, &model->model, false, &seat));
    const pith_status status = time_seat(arena, seat, images_per_s);
    seat_return(model->seats, seat);
    return status;
}

static pith_status draw(Arena *arena, const pith_trade_off *points, size_t count,
                        const char *path) {
    PlotPoint *drawn;
    TRY_NEW(arena, drawn, count);
    for (size_t i = 0; i < count; i++) {
        const pith_scores *scores = &points[i].scores;
        drawn[i] = (PlotPoint){points[i].images_per_s, scores->accuracy, scores->accuracy_ci.low,
                               .high = scores->accuracy_ci.high};
        TRY_SET(drawn[i].label, arena_format(arena, "%g×", points[i].speedup));
    }
    const Plot plot = {.title = "Accuracy against speed",
                       .x = {.title = "Images a second"},
                       .y = {"Accuracy", .percent = true},
                       .series = &(PlotSeries){NULL, drawn, (int)count, PLOT_DOTS},
                       .series_count = 1};
    return plot_write(&plot, path);
}

static pith_status measure(Evaluation *evaluation, pith_trade_off *points, size_t count,
                           const char *plot) {
    Arena *arena = &evaluation->dataset.arena;
    for (size_t i = 0; i < count; i++) /* so that a bad one is refused at once */
        TRY(refold(evaluation->model, points[i].speedup));
    for (size_t i = 0; i < count; i++) {
        TRY(refold(evaluation->model, points[i].speedup));
        TRY(evaluation_score(evaluation, &points[i].scores));
        TRY(time_network(arena, evaluation->model, &points[i].images_per_s));
    }
    return plot ? draw(arena, points, count, plot) : PITH_OK;
}

pith_status pith_evaluate_speedups(pith_model *model, const pith_eval_options *options,
                                   pith_trade_off *points, size_t count, const char *plot) {
    for (size_t i = 0; i < count; i++)
        points[i] = (pith_trade_off){.speedup = points[i].speedup};
    for (size_t i = 0; i < count; i++)
        if (!(points[i].speedup >= 1))
            return FAIL(PITH_BAD_OPTION, "--speedups: %g is below 1", points[i].speedup);
    if (options->predictions)
        return FAIL(PITH_BAD_OPTION,
                    "--predictions is for one model; give --speedup, not --speedups");
    pith_model copy = *model; /* to refold, while other threads use the model itself */
    copy.model.arena = (Arena){0};
    Evaluation evaluation;
    pith_status status = evaluation_open(&copy, options, &evaluation);
    if (status == PITH_OK)
        status = measure(&evaluation, points, count, plot);
    evaluation_close(&evaluation);
    arena_free(&copy.model.arena);
    return status;
}
