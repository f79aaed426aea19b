/* pith predict: the class of each image. */
#include <limits.h>

#include "answers.h"
#include "shared.h"
#include "values.h"

static int top; /* 0: not asked for */
static bool logits;

static const Option OPTIONS[] = {
    {"--top", "K", read_count, &top, "show the K likeliest classes"},
    {"--logits", NULL, read_flag, &logits, "show every class's logit, in the model's order"},
    {0},
};

static json_t *add_fields(json_t *line, const pith_model_info *model, const pith_answer *answer) {
    if (top > 0) {
        json_t *likeliest = json_array();
        for (int rank = 0; rank < top && rank < model->classes; rank++)
            likeliest = with_item(likeliest, with_class(json_object(), model, answer, rank));
        line = with_field(line, "top", likeliest);
    }
    return logits ? with_field(line, "logits", floats_json(answer->logits, model->classes)) : line;
}

static void print_more(const pith_model_info *model, const pith_answer *answer) {
    for (int rank = 1; rank < top && rank < model->classes; rank++) {
        fputs(", ", stdout);
        print_class(model, answer, rank);
    }
    for (int index = 0; logits && index < model->classes; index++)
        printf("%s %.6g", index == 0 ? "\n  logits:" : "", answer->logits[index]);
}

static int predict(pith_model *model, Words paths) {
    Answers answers = {pith_model_describe(model), add_fields, print_more, false};
    pith_status status =
        pith_predict_files(model, paths.list, (size_t)paths.count, answers_print, &answers);
    return answers_exit_status(&answers, status);
}

static int run(Words operands, Words line) {
    return with_model(operands, predict);
}

const Command PREDICT = {
    .name = "predict",
    .operands = "MODEL PATH...",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .summary = "Name the class of each image",
    .description =
        "MODEL is a Pith, timm or transformers folder, or a Hugging Face name. Each PATH is an\n"
        "image or a folder of them. A file that cannot be read is reported, the rest are done,\n"
        "and the exit status is 1.\n",
    .examples = "  pith predict run new.jpg\n"
                "  pith predict run photos/ --json > answers.jsonl\n"
                "  pith predict google/vit-base-patch16-224 cat.png --top 5\n",
    .groups = {&(const OptionGroup){"Output", OPTIONS}, &WIRING_OPTIONS, &GENERAL_OPTIONS},
    .run = run,
};
