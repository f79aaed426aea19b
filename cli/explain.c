/* pith explain: the patches behind each answer. */
#include <limits.h>

#include "answers.h"
#include "console.h"
#include "shared.h"
#include "study.h"
#include "text.h"
#include "values.h"

static const char *out = "explained";

static const Option OPTIONS[] = {
    {"--out", "DIR", read_text, &out, "the folder for the pictures (default explained)"},
    {0},
};

static json_t *integers_json(const int *numbers, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        list = with_item(list, json_integer(numbers[i]));
    return list;
}

static json_t *add_fields(json_t *line, const pith_model_info *model, const pith_answer *answer) {
    int rows = model->grid_rows, columns = model->grid_columns;
    line = with_field(line, "grid", json_pack("[ii]", rows, columns));
    line = with_field(line, "importance", floats_json(answer->importance, rows * columns));
    line = with_field(line, "core", integers_json(answer->core, answer->core_count));
    if (answer->coreness)
        line = with_field(line, "coreness", integers_json(answer->coreness, rows * columns));
    if (answer->localisation) {
        line = with_field(line, "hit", json_boolean(answer->localisation->pointing));
        line = with_field(line, "overlap", number_json(answer->localisation->iou));
    }
    return with_field(line, "overlay", text_json(answer->overlay));
}

static void print_more(const pith_model_info *model, const pith_answer *answer) {
    double importance = 0;
    for (int i = 0; i < answer->core_count; i++)
        importance += answer->importance[answer->core[i]];
    printf("\n  %d of %d patches are core, with %.0f%% of the importance", answer->core_count,
           model->grid_rows * model->grid_columns, 100 * importance);
    if (answer->localisation)
        printf("; the first %s the truth", answer->localisation->pointing ? "touches" : "misses");
    if (answer->overlay) {
        fputs(": ", stdout);
        print_text(stdout, answer->overlay);
    }
}

static int explain(pith_model *model, Words paths) {
    Answers answers = {pith_model_describe(model), add_fields, print_more, false};
    pith_explanation_scores scores;
    pith_status status =
        pith_explain_files(model, paths.list, (size_t)paths.count,
                           &(pith_explain_options){out, checks}, answers_print, &answers, &scores);
    if (status == PITH_OK && (checks.truth || checks.faithfulness)) {
        result_begin();
        if (shared.json)
            print_json(with_explanation_scores(
                json_pack("{sI}", "images", (json_int_t)scores.images), &scores));
        else
            print_explanation_scores(&scores);
    }
    return answers_exit_status(&answers, status);
}

static int run(Words operands, Words line) {
    return with_model(operands, explain);
}

const Command EXPLAIN = {
    .name = "explain",
    .operands = "MODEL PATH...",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .summary = "Draw the patches behind each answer",
    .description =
        "Ranks each image's patches on its own, whatever the model's --assign, and draws the\n"
        "image, its core patches and the truth side by side. MODEL and PATH are as in predict.\n"
        "After train --cv, each image of that study is explained by the fold that did not see "
        "it.\n",
    .examples = "  pith explain run scan.png\n"
                "  pith explain run scans/ --truth masks/ --faithfulness\n",
    .groups = {&(const OptionGroup){"Output", OPTIONS}, &CHECK_OPTIONS, &WIRING_OPTIONS,
               &GENERAL_OPTIONS},
    .run = run,
};
