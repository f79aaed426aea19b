/* A model as an ONNX file. docs/export.md describes the graph and its metadata. */
#ifndef PITH_REPORT_ONNX_EXPORT_H
#define PITH_REPORT_ONNX_EXPORT_H

#include "model/model.h"
#include "pith/export.h"

/* `name` is the model's in messages. `options->model` is not read. */
pith_status onnx_export(const Model *model, const char *name, const pith_export_options *options,
                        pith_export_result *result);

#endif
