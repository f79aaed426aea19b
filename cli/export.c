/* pith export: a model as an ONNX file. */
#include <stdlib.h>

#include "console.h"
#include "json.h"
#include "shared.h"
#include "text.h"
#include "values.h"

static pith_export_options options;

static const Option OPTIONS[] = {
    {"--onnx", "FILE", read_text, &options.onnx, "the file to write"},
    {"--preprocess", NULL, read_flag, &options.preprocess,
     "take 8-bit images of any size; resize and normalise in the graph"},
    {"--size", "PIXELS|HxW", read_size, &shared.model,
     "the size that the network reads (default: the model's)"},
    {"--batch", "N", read_count, &options.batch,
     "take just this many images (default: any number)"},
    {"--precision", "fp32", read_choice, &shared.runtime.precision,
     "of the weights; a runtime can lower it"},
    {0},
};

static json_t *result_json(const pith_export_result *result) {
    json_t *line = with_field(json_object(), "onnx", text_json(options.onnx));
    line = with_field(line, "bytes", json_integer(result->bytes));
    line = with_field(line, "input", text_json(result->input));
    line = with_field(line, "height", json_integer(result->height));
    line = with_field(line, "width", json_integer(result->width));
    line = with_field(line, "output", text_json(result->output));
    return with_field(line, "outputs", json_integer(result->outputs));
}

static void print_result(const pith_export_result *result) {
    char batch[16] = "batch";
    if (options.batch)
        snprintf(batch, sizeof batch, "%d", options.batch);
    result_begin();
    fputs("Wrote ", stdout);
    print_text(stdout, options.onnx);
    printf(" (%.1f MB)\n  in:  %s", (double)result->bytes / 1e6, result->input);
    if (options.preprocess)
        printf(" [%s, height, width, 3], 8-bit RGB of any size\n", batch);
    else
        printf(" [%s, 3, %d, %d], RGB, resized and normalised as its metadata say\n", batch,
               result->height, result->width);
    printf("  out: %s [%s, %d]\n", result->output, batch, result->outputs);
    result_end();
}

static int run(Words operands, Words line) {
    options.model = shared.model;
    options.model.from = operands.list[0];
    pith_export_result result;
    const pith_status status = pith_export(&options, &shared.runtime, &result);
    if (status != PITH_OK)
        return complain_of(status);
    if (shared.json)
        print_json(result_json(&result));
    else
        print_result(&result);
    return EXIT_SUCCESS;
}

const Command EXPORT = {
    .name = "export",
    .operands = "MODEL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Write a model as an ONNX file",
    .description =
        "MODEL is a Pith, timm or transformers folder, or a Hugging Face name. The graph gives "
        "the\n"
        "logits of `pith predict`, and their softmax is its probabilities. The class names and\n"
        "the preprocessing are in the file's metadata.\n",
    .examples = "  pith export run --onnx model.onnx\n"
                "  pith export run --onnx model.onnx --preprocess\n"
                "  pith export google/vit-base-patch16-224 --onnx fast.onnx --speedup 2\n",
    .groups = {&(const OptionGroup){"Output", OPTIONS}, &WIRING_OPTIONS, &BASIC_OPTIONS},
    .run = run,
};
