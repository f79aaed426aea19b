#include "model/cores.h"

pith_status core_trace_create(Arena *arena, const Model *model, int images, CoreTrace *trace) {
    const size_t tokens = (size_t)model_patches(model) + 1;
    TRY_NEW(arena, trace->tokens, images * tokens);
    TRY_NEW(arena, trace->moves, images * tokens);
    return PITH_OK;
}

void core_trace_begin(CoreTrace *trace, const Model *model, const int32_t *order, int images) {
    const size_t patches = (size_t)model_patches(model);
    trace->folds = 0;
    for (size_t image = 0; image < (size_t)images; image++)
        for (int32_t token = 1; token <= (int32_t)patches; token++) {
            const int32_t patch = (order ? order[image * (patches + 1) + token] : token) - 1;
            trace->tokens[image * patches + patch] = token;
        }
}

pith_status core_trace_pass(CoreTrace *trace, const Model *model, const Routine *routine, int block,
                            int images, int32_t *coreness) {
    if (routine->ranked && block == model->wiring.dense_blocks - 1) {
        TRY(program_download(&routine->program, routine->ranked, trace->moves, images));
        core_trace_begin(trace, model, trace->moves, images);
    }
    const Fold *fold = &model->folding.folds[trace->folds];
    if (trace->folds == model->folding.count || fold->block != block)
        return PITH_OK;
    const Tensor *nodes = routine->nodes[trace->folds++];
    const size_t patches = (size_t)model_patches(model);
    TRY(program_download(&routine->program, nodes, trace->moves, images));
    for (size_t i = 0; i < (size_t)images * patches; i++) {
        trace->tokens[i] = trace->moves[i / patches * nodes->tokens + trace->tokens[i]];
        if (coreness)
            coreness[i] += trace->tokens[i] <= fold->core;
    }
    return PITH_OK;
}
