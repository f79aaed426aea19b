/* LeNet and its kin, and MLPs. Architecture describes each function. */
#ifndef PITH_MODEL_CONVNET_H
#define PITH_MODEL_CONVNET_H

#include "model/architecture.h"
#include "model/routine.h"

pith_status convnet_read_name(const char *arch, Model *model, bool *is_known);
pith_status convnet_check_shape(const Model *model, const char *source);
pith_status convnet_check_size(const Model *model);
void convnet_declare(Declarer *to, const Model *model);
pith_status convnet_draw(Model *model, uint64_t seed);
void convnet_build(struct Builder *b);
int convnet_count_ops(const Model *model);
json_t *convnet_write_config(const Model *model);
pith_status convnet_read_config(const Source *source, json_t *config, Model *model);

bool convnet_is_named(const char *arch);

/* What the convolution `layer` reads, from 0; after the last one, what is flattened. */
typedef struct {
    int height, width, channels;
} Planes;

Planes convnet_planes(const Model *model, int layer);

/* A dense layer's products are in the run's precision only where that is worth it. */
bool convnet_stays_in_fp32(const ConvnetShape *shape, int dense_layer);

#endif
