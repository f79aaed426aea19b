/* pith explain: the patches behind each answer. */
#include <limits.h>

#include "answers.h"
#include "shared.h"
#include "text.h"
#include "values.h"

static const char *out = "explained";

static const Option OPTIONS[] = {
    {"--out", "DIR", read_text, &out, "the folder for the pictures (default explained)"},
    {0},
};

static json_t *add_fields(json_t *line, const pith_model_info *model, const pith_answer *answer) {
    json_t *core = json_array();
    for (int i = 0; i < answer->core_count; i++)
        core = with_item(core, json_integer(answer->core[i]));
    int rows = model->grid_rows, columns = model->grid_columns;
    line = with_field(line, "grid", json_pack("[ii]", rows, columns));
    line = with_field(line, "importance", floats_json(answer->importance, rows * columns));
    line = with_field(line, "core", core);
    return with_field(line, "overlay", text_json(answer->overlay));
}

static void print_more(const pith_model_info *model, const pith_answer *answer) {
    double importance = 0;
    for (int i = 0; i < answer->core_count; i++)
        importance += answer->importance[answer->core[i]];
    printf("\n  %d of %d patches are core, with %.0f%% of the importance", answer->core_count,
           model->grid_rows * model->grid_columns, 100 * importance);
    if (answer->overlay) {
        fputs(": ", stdout);
        print_text(stdout, answer->overlay);
    }
}

static int explain(pith_model *model, Words paths) {
    Answers answers = {pith_model_describe(model), add_fields, print_more, false};
    pith_status status =
        pith_explain_files(model, paths.list, (size_t)paths.count, out, answers_print, &answers);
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
        "Ranks each image's patches on its own, whatever the model's --assign, and writes the\n"
        "image with its core outlined and its periphery dimmed. MODEL and PATH are as in "
        "predict.\n",
    .examples = "  pith explain run scan.png\n"
                "  pith explain run photos/ --out overlays --json\n",
    .groups = {&(const OptionGroup){"Output", OPTIONS}, &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .run = run,
};
