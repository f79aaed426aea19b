/* Taking a model elsewhere, as an ONNX file. docs/export.md describes the graph. */
#ifndef PITH_EXPORT_H
#define PITH_EXPORT_H

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    pith_model_options model;
    const char *onnx; /* the file to write */
    bool preprocess; /* the graph takes 8-bit images of any size, and resizes and normalises them */
    int batch;       /* the one batch size that the graph takes; 0: any */
} pith_export_options;

typedef struct {
    const char *input;  /* its name in the graph: "pixels" or, with `preprocess`, "images" */
    const char *output; /* "logits" or, for a checkpoint without a head, "features" */
    int height, width;  /* of what the network reads, in pixels */
    int outputs;        /* for each image */
    int64_t bytes;      /* of the file */
} pith_export_result;

/* Writes the network in fp32, as pith_predict_images runs it; the file appears whole or not at all.
 * PITH_UNSUPPORTED for what a graph could not reproduce, such as PITH_ASSIGN_GRADIENT. `result` may
 * be NULL, and its strings are constants. */
PITH_API pith_status pith_export(const pith_export_options *options, const pith_runtime *runtime,
                                 pith_export_result *result);

#ifdef __cplusplus
}
#endif
#endif
