/* pith eval: a model's scores on labelled images. */
#include <stdlib.h>

#include "console.h"
#include "scores.h"
#include "shared.h"
#include "study.h"
#include "values.h"

static pith_eval_options eval;

static const Option OPTIONS[] = {
    {"--all", NULL, read_flag, &eval.all,
     "keep the images that the model was trained or chosen on"},
    {"--predictions", "FILE.csv", read_text, &eval.predictions,
     "write each image's answer and probabilities"},
    {0},
};

static int evaluate(pith_model *model, Words data) {
    pith_scores scores;
    eval.data = data.list[0];
    eval.reading = shared.reading;
    eval.scoring = scoring;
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
                "  pith eval run other-clinic.csv --by patient --predictions answers.csv\n",
    .groups = {&(const OptionGroup){"Data", OPTIONS}, &READING_OPTIONS, &SCORING_OPTIONS,
               &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .run = run,
};
