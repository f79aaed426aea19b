/* `train DATA RUN [MODEL]` fine-tunes MODEL, or the default checkpoint, on labelled images, and
 * writes the folder RUN. */
#include <stdio.h>

#include <pith/pith.h>

static void print_epoch(void *user, const pith_epoch *epoch) {
    printf("epoch %d: loss %.3f\n", epoch->epoch, epoch->loss);
}

int main(int count, char **arguments) {
    if (count < 3 || count > 4) {
        fputs("usage: train DATA RUN [MODEL]\n", stderr);
        return 2;
    }
    const pith_train_options options = {.data = arguments[1],
                                        .out = arguments[2],
                                        .model.from = arguments[3],
                                        .epochs = 2,
                                        .on_epoch = print_epoch};
    pith_train_result result;
    if (pith_train(&options, &(pith_runtime){0}, &result) != PITH_OK) {
        fprintf(stderr, "%s\n", pith_error_message());
        return 1;
    }
    printf("accuracy %.1f%%\n", 100 * pith_train_scores(&result)->accuracy);
    pith_train_result_free(&result);
    return 0;
}
