#include "report/onnx/export.h"

#include "model/config.h"
#include "model/mask.h"
#include "model/wiring.h"
#include "report/onnx/pixels.h"
#include "report/onnx/translation.h"

/* The program is built on the reference back end, whose parameters are the weights as they are. It
 * is never planned or run. */
typedef struct {
    const Model *model;
    const pith_export_options *options;
    Backend *backend;
    Parameters parameters;
    Routine routine;
    Onnx onnx;
    json_t *config;
} Export;

static pith_status check_reproducible(const Model *model, const char *name, bool preprocess) {
    if (assigns_by(model, PITH_ASSIGN_GRADIENT))
        return FAIL(PITH_UNSUPPORTED,
                    "%s: it ranks each image's patches by a backward pass, which an ONNX graph "
                    "cannot take; train with --assign attention or shared",
                    name);
    if (preprocess && model->fit.mode == FIT_FOREGROUND)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: it crops each image to its foreground, which the graph cannot find; "
                    "export it without --preprocess, and crop the images first",
                    name);
    return PITH_OK;
}

static pith_status build_program(Export *export) {
    const Model *model = export->model;
    TokenMask mask;
    TRY(backend_open_reference(TYPE_F32, &export->backend));
    TRY(parameters_create(export->backend, &model->weights, GRADIENTS_NONE, &export->parameters));
    TRY(wiring_mask(&export->onnx.arena, model, &mask));
    return routine_build(model, &export->parameters, &(RoutineOptions){.mask = mask.bits},
                         &export->routine);
}

static Value add_input(Export *export, const char *name, int batch) {
    const Model *model = export->model;
    Onnx *onnx = &export->onnx;
    if (!export->options->preprocess)
        return onnx_input(onnx, name, ONNX_FLOAT,
                          INTS(batch, 3, model->fit.height, model->fit.width));
    Value images = onnx_input(onnx, name, ONNX_UINT8, INTS(batch, ANY_HEIGHT, ANY_WIDTH, 3));
    return onnx_normalise(onnx, onnx_fit(onnx, &model->fit, images), model->mean, model->deviation,
                          3);
}

static void build_graph(Export *export, const pith_export_result *ports) {
    const Routine *routine = &export->routine;
    const int batch = export->options->batch ? export->options->batch : ANY_BATCH;
    Value pixels = add_input(export, ports->input, batch);
    Value result = translate(&export->onnx, export->model, &export->parameters, routine, pixels,
                             routine->logits ? routine->logits : routine->features);
    onnx_output(&export->onnx, ports->output, ONNX_FLOAT, INTS(batch, ports->outputs), result);
}

static pith_status as_property(Arena *arena, const char *key, const json_t *value,
                               Property *property) {
    const size_t flags = JSON_ENCODE_ANY, size = json_dumpb(value, NULL, 0, flags);
    char *text;
    TRY_NEW(arena, text, size + 1);
    if (size == 0 || json_dumpb(value, text, size, flags) != size)
        return FAIL_NO_MEMORY();
    *property = (Property){key, text};
    return PITH_OK;
}

/* The metadata are the classes and each key of config.json's "preprocessing", all as JSON. */
static pith_status write_file(Export *export, int64_t *bytes) {
    Arena *arena = &export->onnx.arena;
    if (!(export->config = config_from_model(export->model)))
        return FAIL_NO_MEMORY();
    json_t *preprocessing = json_object_get(export->config, "preprocessing"), *value;
    Property *metadata;
    size_t count = 0;
    const char *key;
    TRY_NEW(arena, metadata, json_object_size(preprocessing) + 1);
    TRY(as_property(arena, "classes", json_object_get(export->config, "label_names"),
                    &metadata[count++]));
    json_object_foreach(preprocessing, key, value) {
        TRY(as_property(arena, key, value, &metadata[count++]));
    }
    return onnx_write(&export->onnx, metadata, count, export->options->onnx, bytes);
}

pith_status onnx_export(const Model *model, const char *name, const pith_export_options *options,
                        pith_export_result *result) {
    TRY(onnx_check_size(options->onnx, model->weights.floats * sizeof(float)));
    TRY(check_reproducible(model, name, options->preprocess));
    *result =
        (pith_export_result){.input = options->preprocess ? "images" : "pixels",
                             .output = model->classes ? "logits" : "features",
                             .height = model->fit.height,
                             .width = model->fit.width,
                             .outputs = model->classes ? model->classes : model_features(model)};
    Export export = {model, .options = options};
    onnx_begin(&export.onnx);
    pith_status status = build_program(&export);
    if (status == PITH_OK) {
        build_graph(&export, result);
        status = write_file(&export, &result->bytes);
    }
    json_decref(export.config);
    arena_free(&export.onnx.arena);
    program_free(&export.routine.program);
    parameters_free(&export.parameters);
    backend_close(export.backend);
    return status;
}
