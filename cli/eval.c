/* pith eval: a model's scores on labelled images. */
#include <stdlib.h>

#include "console.h"
#include "scores.h"
#include "shared.h"
#include "values.h"

static bool all;

static const Option OPTIONS[] = {
    {"--all", NULL, read_flag, &all, "keep the images that the model was trained or chosen on"},
    {0},
};

static int evaluate(pith_model *model, Words data) {
    pith_scores scores;
    pith_status status = pith_evaluate(model, data.list[0], all, &scores);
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
        "DATA is a folder of class folders, or of MNIST's IDX files. Its test/ is taken if it has\n"
        "one, and else all of it. Classes are matched to the model's by name.\n",
    .examples = "  pith eval run photos/\n"
                "  pith eval run other-clinic/ --json\n",
    .groups = {&(const OptionGroup){"Data", OPTIONS}, &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .run = run,
};
