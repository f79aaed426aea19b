/* `explain MODEL IMAGE` prints a map of the image's patches, with # for those of the core. */
#include <stdio.h>

#include <pith/pith.h>

static bool is_core(const pith_answer *answer, int patch) {
    for (int i = 0; i < answer->core_count; i++)
        if (answer->core[i] == patch)
            return true;
    return false;
}

static void print_map(void *model, const pith_answer *answer) {
    if (answer->error) {
        fprintf(stderr, "%s\n", answer->error);
        return;
    }
    const pith_model_info info = pith_model_describe(model);
    for (int row = 0; row < info.grid_rows; row++) {
        for (int column = 0; column < info.grid_columns; column++)
            putchar(is_core(answer, row * info.grid_columns + column) ? '#' : '.');
        putchar('\n');
    }
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: explain MODEL IMAGE\n", stderr);
        return 2;
    }
    const pith_model_options options = {.from = arguments[1]};
    const char *image = arguments[2];
    pith_model *model = NULL;
    pith_status status = pith_model_open(&options, &(pith_runtime){0}, 0, &model);
    if (status == PITH_OK)
        status = pith_explain_files(model, &image, 1, &(pith_explain_options){0}, print_map, model,
                                    NULL);
    if (status != PITH_OK)
        fprintf(stderr, "%s\n", pith_error_message());
    pith_model_close(model);
    return status != PITH_OK;
}
