/* Choosing how a model's attention is wired: by which graph, and how patches are ranked for it. */
#ifndef PITH_MODEL_WIRING_H
#define PITH_MODEL_WIRING_H

#include "model/folding.h"

/* Rewires and folds the model as the options ask, and leaves what they do not name as it is. Nodes
 * and core of 0 mean the default graph, which always fits. */
pith_status wiring_apply(Model *model, const pith_wiring_options *options, uint64_t seed,
                         const pith_monitor *monitor);

/* Whether any option says how to draw a graph, or how to use one. */
bool wiring_names_details(const pith_wiring_options *options);

static inline bool is_wired(const Model *model) {
    return model->wiring.graph.nodes > 0;
}

static inline bool assigns_by(const Model *model, pith_assign assign) {
    return is_wired(model) && model->wiring.assign == assign;
}

#endif
