/* `classify DATA RUN IMAGE...` fine-tunes a model, unless RUN has it already, and names the class
 * of each image. */
#include <stdio.h>

#include <pith/pith.h>

static void print_answer(void *model, const pith_answer *answer) {
    if (answer->error) {
        fprintf(stderr, "%s\n", answer->error);
        return;
    }
    int best = answer->ranking[0];
    printf("%s: %s, %.0f%%\n", answer->file, pith_model_describe(model).class_names[best],
           100 * answer->probabilities[best]);
}

int main(int count, char **arguments) {
    if (count < 4) {
        fputs("usage: classify DATA RUN IMAGE...\n", stderr);
        return 2;
    }
    const pith_runtime runtime = {0};
    const pith_train_options options = {.data = arguments[1], .out = arguments[2], .resume = true};
    pith_train_result result;
    pith_model *model = NULL;

    pith_status status = pith_train(&options, &runtime, &result);
    if (status == PITH_OK) {
        printf("validation accuracy %.1f%%\n", 100 * result.val.accuracy);
        pith_train_result_free(&result);
        status = pith_model_open(&(pith_model_options){.from = options.out}, &runtime, 0, &model);
    }
    if (status == PITH_OK)
        status = pith_predict_files(model, (const char *const *)arguments + 3, (size_t)count - 3,
                                    print_answer, model);
    if (status != PITH_OK)
        fprintf(stderr, "%s\n", pith_error_message());
    pith_model_close(model);
    return status != PITH_OK;
}
