#include "api/handle.h"

#include <stdlib.h>

#include "api/open.h"
#include "base/file.h"
#include "base/threads.h"
#include "data/fold_index.h"

pith_status handle_prepare(pith_model *model, bool explains) {
    TRY(threads_use(model->runtime.threads));
    if (!explains)
        return PITH_OK;
    Seat *seat;
    TRY(seat_take(model->seats, &model->model, true, &seat));
    seat_return(model->seats, seat);
    return PITH_OK;
}

pith_status handle_require_head(const pith_model *model) {
    if (model->model.classes == 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s: it has no head to classify with; fine-tune it with "
                    "`pith train DATA --from MODEL`",
                    model->model.origin);
    return PITH_OK;
}

/* Replaces a text with the model's own copy, in which a path is absolute. */
static pith_status keep_text(Arena *arena, bool is_path, const char **text) {
    Path absolute;
    if (is_path && !realpath(*text, absolute.text))
        return fail_errno(*text, "open");
    if (*text)
        TRY_SET(*text, arena_format(arena, "%s", is_path ? absolute.text : *text));
    return PITH_OK;
}

/* The folds and the split are read later, when the caller may have freed its options or be in
 * another directory. */
static pith_status remember_source(const pith_model_options *options, pith_model *model) {
    model->folder = options->from && is_folder(options->from) ? options->from : NULL;
    model->source =
        (pith_model_options){.height = options->height, options->width, options->wiring};
    pith_graph_file *graph = &model->source.wiring.file;
    TRY(keep_text(&model->arena, model->folder != NULL, &model->folder));
    TRY(keep_text(&model->arena, graph->path && is_file(graph->path), &graph->path));
    TRY(keep_text(&model->arena, graph->core && is_file(graph->core), &graph->core));
    TRY(keep_text(&model->arena, false, &model->source.wiring.schedule));
    return fold_index_read(model->folder, &model->fold_index);
}

static pith_status create_seats(int batch, pith_model *model) {
    TRY_NEW(&model->arena, model->seats, 1);
    TRY(seats_create(model->backend, &model->model, batch, model->seats));
    const Seat *first = model->seats->idle;
    model->batch = first->batch;
    model->connection_ratio = first->network.mask.connection_ratio;
    model->multiply_adds = program_multiply_adds(&first->network.predict.program);
    return PITH_OK;
}

static pith_status open_handle(const pith_model_options *options, int batch, pith_model *model) {
    TRY(open_device(&model->runtime, &model->backend));
    model->runtime.threads = threads_count();
    TRY(open_model_to_run(options, &model->runtime, &model->model));
    TRY(remember_source(options, model));
    return create_seats(batch ? batch : network_most_images(model->backend, &model->model), model);
}

pith_status pith_model_open(const pith_model_options *options, const pith_runtime *runtime,
                            int batch, pith_model **model) {
    if (!(*model = calloc(1, sizeof **model)))
        return FAIL_NO_MEMORY();
    (*model)->runtime = *runtime;
    pith_status status = open_handle(options, batch, *model);
    if (status != PITH_OK) {
        pith_model_close(*model);
        *model = NULL;
    }
    return status;
}

void pith_model_close(pith_model *model) {
    if (!model)
        return;
    if (model->seats)
        seats_free(model->seats);
    model_free(&model->model);
    backend_close(model->backend);
    json_decref(model->fold_index);
    arena_free(&model->arena);
    free(model);
}

pith_model_info pith_model_describe(const pith_model *model) {
    const Model *own = &model->model;
    return (pith_model_info){
        .classes = own->classes,
        .class_names = own->class_names,
        .features = model_features(own),
        .height = own->fit.height,
        .width = own->fit.width,
        .grid_rows = model_grid_rows(own),
        .grid_columns = model_grid_columns(own),
        .nodes = own->wiring.graph.nodes,
        .core = own->wiring.graph.core,
        .connection_ratio = model->connection_ratio,
        .speedup = folding_speedup(own),
        .parameters = weights_total(&own->weights),
        .precision = precision_of(model->backend, own),
    };
}
