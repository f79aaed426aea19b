/* pith hcore: Hcore-Init for a network that is trained elsewhere. */
#include <stdlib.h>

#include "console.h"
#include "json.h"
#include "redraw.h"
#include "shared.h"
#include "text.h"
#include "values.h"

enum { NAME_COLUMNS = 36 };

static pith_hcore_options hcore;
static int redrawn, kept;

static const Option FILES[] = {
    {"--out", "FILE", read_text, &hcore.out, "the safetensors file to write"},
    {"--graphs", "DIR", read_text, &hcore.graphs, "also write each layer's two bipartite graphs"},
    {0},
};

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static const char *kind_of(const pith_redrawn *tensor) {
    return tensor->is_convolution ? "convolution" : "dense";
}

static json_t *tensor_json(const pith_redrawn *tensor) {
    const char *action = tensor->kept ? "kept" : tensor->is_bias ? "zeroed" : "redrawn";
    json_t *line = with_field(json_object(), "tensor", text_json(tensor->name));
    line = with_field(line, "action", text_json(action));
    if (tensor->kept)
        return with_field(line, "reason", text_json(tensor->kept));
    if (tensor->is_bias)
        return line;
    line = with_field(line, "kind", text_json(kind_of(tensor)));
    line = with_field(line, "positive_core", number_json(mean_of(tensor->positive, tensor->count)));
    line = with_field(line, "negative_core", number_json(mean_of(tensor->negative, tensor->count)));
    return with_field(line, "deviation", number_json(tensor->deviation));
}

static void print_tensor(const pith_redrawn *tensor) {
    result_begin();
    print_padded(stdout, tensor->name, NAME_COLUMNS);
    if (tensor->kept)
        printf(" %skept: %s%s\n", style(stdout, FAINT), tensor->kept, style(stdout, PLAIN));
    else
        printf(" %s, mean cores +%.3g and -%.3g, deviation %.3g\n", kind_of(tensor),
               mean_of(tensor->positive, tensor->count), mean_of(tensor->negative, tensor->count),
               tensor->deviation);
    result_end();
}

static void on_tensor(void *user, const pith_redrawn *tensor) {
    kept += tensor->kept != NULL;
    redrawn += !tensor->kept && !tensor->is_bias;
    if (shared.json)
        print_json(tensor_json(tensor));
    else if (!tensor->is_bias)
        print_tensor(tensor);
}

static void print_totals(void) {
    if (shared.json) {
        json_t *line = with_field(json_object(), "out", text_json(hcore.out));
        line = with_field(line, "redrawn", json_integer(redrawn));
        print_json(with_field(line, "kept", json_integer(kept)));
        return;
    }
    result_begin();
    fputs("\nWrote ", stdout);
    print_text(stdout, hcore.out);
    printf(": %d layer%s redrawn, with biases of zero; %d tensor%s kept.\n", redrawn,
           redrawn == 1 ? "" : "s", kept, kept == 1 ? "" : "s");
    result_end();
}

static int run(Words operands, Words line) {
    hcore.in = operands.list[0];
    hcore.redraw = init.redraw;
    hcore.on_tensor = on_tensor;
    const pith_status status = pith_hcore(&hcore, &shared.runtime);
    if (status != PITH_OK)
        return complain_of(status);
    print_totals();
    return EXIT_SUCCESS;
}

const Command HCORE = {
    .name = "hcore",
    .operands = "IN.safetensors",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Redraw a network's weights from their hypercores",
    .description =
        "Train a network for a few epochs, save it, redraw it here, and train on from the result\n"
        "with a new optimiser. Dense layers and 2-D convolutions, laid out as PyTorch's, are\n"
        "redrawn and their biases zeroed. Other tensors are kept, and listed.\n",
    .examples =
        "  pith hcore warm.safetensors --out start.safetensors\n"
        "  pith hcore warm.safetensors --out start.safetensors --scope dense --graphs graphs/\n",
    .groups = {&(const OptionGroup){"Files", FILES}, &REDRAW_OPTIONS, &BASIC_OPTIONS},
    .run = run,
};
