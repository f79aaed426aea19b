/* pith eval: a model's scores on labelled images. */
#include <stdlib.h>

#include "console.h"
#include "scores.h"
#include "shared.h"
#include "study.h"
#include "values.h"

static pith_eval_options eval;
static NumberList speedups;
static const char *plot;

static const Option OPTIONS[] = {
    {"--all", NULL, read_flag, &eval.all,
     "keep the images and patients that the model was trained or chosen on"},
    {"--predictions", "FILE.csv", read_text, &eval.predictions,
     "write each image's answer and probabilities"},
    {"--speedups", "X,Y,...", read_numbers, &speedups,
     "score and time the model folded for each of these"},
    {"--plot", "FILE.svg", read_text, &plot,
     "draw accuracy against speed (default speedups: 1,1.5,2,2.5,3)"},
    {0},
};

static void print_trade_off(const pith_trade_off *point, const char *const *names) {
    const pith_scores *scores = &point->scores;
    if (shared.json)
        print_json(with_field(
            with_field(scores_json(scores, names), "speedup", number_json(point->speedup)),
            "images_per_s", number_json(point->images_per_s)));
    else
        printf("%9g %9.1f %8.1f%%  %5.1f to %5.1f %8.1f%%\n", point->speedup, point->images_per_s,
               100 * scores->accuracy, 100 * scores->accuracy_ci.low,
               100 * scores->accuracy_ci.high, 100 * scores->balanced_accuracy);
}

static int evaluate_speedups(pith_model *model) {
    if (!speedups.count)
        speedups = (NumberList){{1, 1.5, 2, 2.5, 3}, 5};
    pith_trade_off points[MOST_LISTED];
    for (int i = 0; i < speedups.count; i++)
        points[i].speedup = speedups.values[i];
    pith_status status = pith_evaluate_speedups(model, &eval, points, (size_t)speedups.count, plot);
    if (status == PITH_OK && !shared.json) {
        result_begin();
        puts("--speedup  Images/s  Accuracy    95% interval  Balanced");
    }
    for (int i = 0; i < speedups.count; i++) {
        if (status == PITH_OK)
            print_trade_off(&points[i], pith_model_describe(model).class_names);
        pith_scores_free(&points[i].scores);
    }
    return exit_status_of(status);
}

static int evaluate(pith_model *model, Words data) {
    pith_scores scores;
    eval.data = data.list[0];
    eval.reading = shared.reading;
    eval.scoring = scoring;
    if (speedups.count || plot)
        return evaluate_speedups(model);
    pith_status status = pith_evaluate(model, &eval, &scores);
    if (status != PITH_OK)
        return complain_of(status);
    const char *const *names = pith_model_describe(model).class_names;
    if (shared.json) {
        print_json(scores_json(&scores, names));
    } else {
        result_begin();
        print_accuracy("Accuracy", &scores);
        print_classes(&scores, names);
    }
    pith_scores_free(&scores);
    return EXIT_SUCCESS;
}

static int run(Words operands, Words line) {
    return with_model(operands, evaluate);
}

const Command EVAL = {
    .name = "eval",
    .operands = "MODEL DATA",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Score a model on labelled images",
    .description =
        "DATA is as in train. Its test/ is taken if it has one, and else all of it. Classes are\n"
        "matched to the model's by name. After train --cv, each image of that study is scored by\n"
        "the fold that did not see it.\n",
    .examples = "  pith eval run photos/\n"
                "  pith eval run other-clinic.csv --by patient --predictions answers.csv\n"
                "  pith eval run photos/val --all --speedups 1,2,3,4 --plot speed.svg\n",
    .groups = {&(const OptionGroup){"Data", OPTIONS}, &READING_OPTIONS, &SCORING_OPTIONS,
               &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .run = run,
};
