/* Pith's own config.json: all of a Model but its weights. docs/models.md lists the keys. */
#ifndef PITH_MODEL_CONFIG_H
#define PITH_MODEL_CONFIG_H

#include "model/source.h"

enum { FORMAT_VERSION = 1 };

/* A new object, or NULL when out of memory. */
json_t *config_from_model(const Model *model);

pith_status config_check_version(const Source *source, const json_t *config);
pith_status config_describe(const Source *source, json_t *config, Model *model, Layout *layout);

/* For the families' readers. */
pith_status config_damaged(const Source *source, const char *key, const char *cause);
pith_status config_not_unpacked(const Source *source, const char *key, const json_error_t *error);

/* The index of an object's member among `words`, or -1. */
int config_word_at(const json_t *object, const char *key, const char *const *words, size_t count);

/* Two files cannot be replaced at once. So the weights, which are written first, carry a copy of
 * the configuration in their metadata, and config.json carries that copy's hash as its stamp. If
 * they disagree, config.json is an earlier save's and the copy is the one to believe. */
#define CONFIG_COPY_KEY "pith_config"
#define CONFIG_STAMP_KEY "stamp"

typedef struct {
    char text[17];
} Stamp;

Stamp config_stamp(const char *copy);

#endif
