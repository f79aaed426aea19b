#include "shared.h"

#include "console.h"
#include "graph.h"
#include "values.h"

#define LAST_OF(options, count) ((options) + sizeof(options) / sizeof *(options)-1 - (count))

SharedOptions shared;

static const Option SOURCE[] = {
    {"--from", "MODEL", read_text, &shared.model.from,
     "a Pith, timm or transformers folder, or a Hugging Face name"},
    {"--arch", "NAME", read_text, &shared.model.arch,
     "a new vit-t16, vit-s16, vit-b16, lenet, lenet-mnist or mlp[:W,...]"},
    {0},
};

static const Option WIRING[] = {
    {"--speedup", "X", read_positive, &shared.model.wiring.speedup,
     "fold the periphery, to run about X times as fast; 1 is off"},
    {"--schedule", "B:C+P,...", read_text, &shared.model.wiring.schedule,
     "in block B, keep C core tokens and fold the rest into P"},
    {"--graph", "N,M|FILE|dense", read_graph, &shared.model.wiring,
     "a graph of N nodes, M of them core; a file's; or the plain ViT"},
    {"--wiring", "CC,CP,PP", read_wiring, &shared.model.wiring,
     "the chance of an edge in each block (default 0.89,0.53,0.10)"},
    {"--mask", "exclude|multiply", read_choice, &shared.model.wiring.mask,
     "leave an absent edge out of the softmax, or give it logit 0"},
    {"--assign", "shared|gradient|attention", read_choice, &shared.model.wiring.assign,
     "rank patches once for the data set, or for each image"},
    {"--dense-blocks", "N", read_optional_whole, &shared.model.wiring.dense_blocks,
     "how many of the first blocks have no mask"},
    {"--exact-core", NULL, read_flag, &shared.model.wiring.exact_core,
     "keep only a graph whose core Borgatti-Everett recovers"},
    {"--trim-graph", NULL, read_flag, &shared.model.wiring.trim_graph,
     "with more nodes than patches, keep those of highest degree"},
    {"--density", "SHARE", read_optional, &shared.model.wiring.file.cut.density,
     "of a file's weights, keep the heaviest: this share of all pairs"},
    {"--threshold", "WEIGHT", read_optional_signed, &shared.model.wiring.file.cut.threshold,
     "or keep those above this"},
    {"--core", "LIST|FILE", read_text, &shared.model.wiring.file.core,
     "the file's core nodes, such as 1-4,9 or a,b"},
    {"--format", "edges|matrix", read_choice, &shared.model.wiring.file.format,
     "what a table is, where its shape does not tell"},
    {0},
};

/* The last of those are all that `pith graph` takes. */
const OptionGroup GRAPH_FILE_OPTIONS = {"A graph from a file", LAST_OF(WIRING, 4)};

static const Option GENERAL[] = {
    {"--size", "PIXELS|HxW", read_size, &shared.model,
     "the size that images are brought to (default: the model's)"},
    {"--batch", "N", read_count, &shared.batch, "images in one step"},
    {"--device", "cpu|cuda", read_choice_from_0, &shared.runtime.device,
     "where to compute (default cpu)"},
    {"--precision", "fp32|bf16|int8", read_choice, &shared.runtime.precision,
     "default: bf16 where it is the faster; int8 only predicts"},
    {"--threads", "N", read_count, &shared.runtime.threads,
     "default: the CPUs that this process may use"},
    {"--seed", "N", read_seed, &shared.runtime.seed, "decides every random choice (default 0)"},
    {"--json", NULL, read_flag, &shared.json, "print JSON Lines"},
    {0},
};

/* The last of those are all that a command takes which runs no network. */
const OptionGroup BASIC_OPTIONS = {"General", LAST_OF(GENERAL, 3)};

const OptionGroup SOURCE_OPTIONS = {"Model", SOURCE};
const OptionGroup WIRING_OPTIONS = {"Core and periphery", WIRING};
const OptionGroup GENERAL_OPTIONS = {"General", GENERAL};

int with_model(Words operands, int (*use)(pith_model *model, Words rest)) {
    shared.model.from = operands.list[0];
    pith_model *model;
    pith_status status = pith_model_open(&shared.model, &shared.runtime, shared.batch, &model);
    if (status != PITH_OK)
        return complain_of(status);
    int exit_status = use(model, (Words){operands.list + 1, operands.count - 1});
    pith_model_close(model);
    return exit_status;
}
