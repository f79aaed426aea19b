/* Models on disk and on the hub. docs/models.md describes the files. */
#ifndef PITH_MODEL_CHECKPOINT_H
#define PITH_MODEL_CHECKPOINT_H

#include "model/model.h"

/* Loads a Pith, timm or transformers folder or, if there is no such folder, a Hugging Face name.
 * A height or width of 0 is the checkpoint's own; at another size, the positions and a shared order
 * are resampled. On failure the model is empty. */
pith_status model_load(const char *name_or_folder, int height, int width,
                       const pith_monitor *monitor, Model *model);

/* The same for a model that is only to be run: its matrices stay in the file, as Weights.store,
 * until a network packs them. It cannot be saved, nor get another head. */
pith_status model_load_to_run(const char *name_or_folder, int height, int width,
                              const pith_monitor *monitor, Model *model);

/* Writes model.safetensors and config.json, and makes the folder if it must. If it is cut
 * short, a folder that held a Pith model loads as that model or as this one. */
pith_status model_save(const Model *model, const char *folder);

#endif
