/* The file around a graph. protobuf-c streams it, so the weights are not copied once more. */
#include <onnx.pb-c.h>

#include "base/file.h"
#include "report/onnx/graph.h"

enum { IR_VERSION = 8 }; /* which came with ONNX_OPSET */

typedef struct {
    ProtobufCBuffer base;
    FILE *stream;
} StreamBuffer;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    fwrite(bytes, 1, size, ((StreamBuffer *)buffer)->stream);
}

pith_status onnx_check_size(const char *path, size_t bytes) {
    if (bytes > INT32_MAX)
        return FAIL(PITH_UNSUPPORTED,
                    "%s: it would take %.2f GB, and an ONNX file holds 2.14; export a smaller "
                    "model, or at a smaller --size",
                    path, (double)bytes / 1e9);
    return PITH_OK;
}

static pith_status add_metadata(Arena *arena, const Property *metadata, size_t count,
                                Onnx__ModelProto *model) {
    Onnx__StringStringEntryProto *entries;
    TRY_NEW(arena, entries, count);
    TRY_SET(model->metadata_props, arena_allocate(arena, count, sizeof(void *)));
    for (size_t i = 0; i < count; i++) {
        onnx__string_string_entry_proto__init(&entries[i]);
        entries[i].key = (char *)metadata[i].key;
        entries[i].value = (char *)metadata[i].text;
        model->metadata_props[model->n_metadata_props++] = &entries[i];
    }
    return PITH_OK;
}

pith_status onnx_write(Onnx *onnx, const Property *metadata, size_t count, const char *path,
                       int64_t *bytes) {
    TRY(onnx->status);
    Onnx__OperatorSetIdProto opset = ONNX__OPERATOR_SET_ID_PROTO__INIT, *opsets[] = {&opset};
    opset.has_version = 1;
    opset.version = ONNX_OPSET;
    Onnx__ModelProto model = ONNX__MODEL_PROTO__INIT;
    model.has_ir_version = 1;
    model.ir_version = IR_VERSION;
    model.n_opset_import = 1;
    model.opset_import = opsets;
    model.producer_name = "Pith";
    model.producer_version = (char *)pith_version();
    model.graph = onnx->main;
    TRY(add_metadata(&onnx->arena, metadata, count, &model));
    TRY(onnx_check_size(path, onnx__model_proto__get_packed_size(&model)));

    NewFile file;
    TRY(file_begin(path, &file));
    StreamBuffer buffer = {{append}, file.stream};
    *bytes = (int64_t)onnx__model_proto__pack_to_buffer(&model, &buffer.base);
    return file_finish(&file, PITH_OK);
}
