/* What the readers of each family of checkpoints share. A reader turns a configuration into a model
 * without weights and a Layout; source_read_weights does the rest for all of them. */
#ifndef PITH_MODEL_SOURCE_H
#define PITH_MODEL_SOURCE_H

#include "io/hub.h"
#include "io/safetensors.h"
#include "model/model.h"

#define CONFIG_FILE "config.json"
#define WEIGHTS_FILE "model.safetensors"

#define IMAGENET_MEAN                                                                              \
    { 0.485F, 0.456F, 0.406F }
#define IMAGENET_DEVIATION                                                                         \
    { 0.229F, 0.224F, 0.225F }

/* A folder, or a model on the hub. */
typedef struct {
    const char *name; /* as the user gave it */
    HubModel *hub;    /* NULL for a folder */
    const pith_monitor *monitor;
} Source;

typedef enum { FAMILY_TIMM, FAMILY_TRANSFORMERS_VIT, FAMILY_TRANSFORMERS_DINOV2 } Family;

/* How the stored tensors differ from a Model's. */
typedef struct {
    Family family;          /* whose names they have; Pith's own are timm's */
    int height, width;      /* in pixels, of the input that the positions are for */
    bool no_class_position; /* the class token's own value includes it */
    bool no_qkv_bias;
    bool unnamed_imagenet_classes;
    bool unknown_pooling; /* so its head is of no use */
} Layout;

/* The path is empty if there is no such file. */
pith_status source_find(const Source *source, const char *file, Path *path);

/* PITH_UNSUPPORTED, for a setting that makes it another network than Pith's. */
pith_status source_refuse(const Source *source, const char *key, const json_t *value);

/* Each of these leaves its result alone if the key is missing or null. */
pith_status source_integer(const Source *source, const json_t *object, const char *key, int *value);
/* One number for both sides, [height, width], or an object with those keys. */
pith_status source_size(const Source *source, const json_t *object, const char *key, int *height,
                        int *width);
/* A size that must be square. */
pith_status source_side(const Source *source, const json_t *object, const char *key, int *side);
/* One number for all channels, or three. */
pith_status source_channels(const Source *source, const json_t *object, const char *key,
                            float values[3]);

/* The MLP's width, rounded as timm and transformers do. */
int source_hidden_width(int width, double ratio);

/* `names` is a list, an object whose keys are indices, or NULL. */
pith_status source_name_classes(const json_t *names, int classes, Model *model);

/* Tells the user that Pith's preprocessing is near the checkpoint's, and not the same. */
void source_notice_fit(const Source *source, const char *theirs, const char *ours);

pith_status timm_describe(const Source *source, const json_t *config, Model *model, Layout *layout);
pith_status transformers_describe(const Source *source, const json_t *config, Model *model,
                                  Layout *layout);

/* The keys that make timm build this model, or refuse to if it cannot. */
json_t *timm_keys(const Model *model);

/* Fills the model's allocated weights, resampling the positions to its size. It takes over
 * `file`, which stays open as Weights.store if the matrices are left in it. */
pith_status source_read_weights(Safetensors *file, const Layout *layout, bool leave_matrices,
                                Model *model);

#endif
