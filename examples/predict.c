/* `predict MODEL PATH...` names the class of each image. */
#include <stdio.h>

#include <pith/pith.h>

static void print_answer(void *model, const pith_answer *answer) {
    if (answer->error) {
        fprintf(stderr, "%s\n", answer->error);
        return;
    }
    const int best = answer->ranking[0];
    printf("%s: %s, %.0f%%\n", answer->file, pith_model_describe(model).class_names[best],
           100 * answer->probabilities[best]);
}

int main(int count, char **arguments) {
    if (count < 3) {
        fputs("usage: predict MODEL PATH...\n", stderr);
        return 2;
    }
    const pith_model_options options = {.from = arguments[1]};
    pith_model *model = NULL;
    pith_status status = pith_model_open(&options, &(pith_runtime){0}, 0, &model);
    if (status == PITH_OK)
        status = pith_predict_files(model, (const char *const *)arguments + 2, (size_t)count - 2,
                                    print_answer, model);
    if (status != PITH_OK)
        fprintf(stderr, "%s\n", pith_error_message());
    pith_model_close(model);
    return status != PITH_OK;
}
