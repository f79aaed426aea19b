/* The vision transformer. Architecture describes each function. */
#ifndef PITH_MODEL_VIT_H
#define PITH_MODEL_VIT_H

#include "model/architecture.h"
#include "model/routine.h"

pith_status vit_read_name(const char *arch, Model *model, bool *is_known);
pith_status vit_check_shape(const Model *model, const char *source);
pith_status vit_check_size(const Model *model);
void vit_declare(Declarer *to, const Model *model);
pith_status vit_draw(Model *model, uint64_t seed);
void vit_build(struct Builder *b);
int vit_count_ops(const Model *model);
json_t *vit_write_config(const Model *model);
pith_status vit_read_config(const Source *source, json_t *config, Model *model);

#endif
