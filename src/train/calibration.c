#include "train/calibration.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "model/checkpoint.h"

enum { MOST_DOUBLINGS = 4, BISECTIONS = 14 };

/* The cross-entropy's slope in the logits' scale, in which it is convex. The true class's target is
 * (n + 1) / (n + 2), as in Platt's scaling: a few flawless answers do not prove certainty. */
static double slope_at(const Outcomes *outcomes, double scale) {
    int classes = outcomes->classes;
    double doubt = 1 / ((double)outcomes->cases + 2), slope = 0;
    for (int64_t i = 0; i < outcomes->cases; i++) {
        const float *logits = outcomes->logits + i * classes;
        double largest = logits[0], total = 0, expected = 0;
        for (int c = 1; c < classes; c++)
            largest = MAX(largest, logits[c]);
        for (int c = 0; c < classes; c++) {
            double logit = logits[c] - largest, weight = exp(scale * logit);
            total += weight;
            expected += weight * logit;
            slope -= logit * (c == outcomes->labels[i] ? 1 - doubt : doubt / (classes - 1));
        }
        slope += expected / total;
    }
    return slope;
}

double calibration_temperature(const Outcomes *validation) {
    double low = -MOST_DOUBLINGS, high = MOST_DOUBLINGS;
    for (int i = 0; i < BISECTIONS && validation->cases > 0; i++) {
        double middle = (low + high) / 2;
        *(slope_at(validation, exp2(middle)) > 0 ? &high : &low) = middle;
    }
    return exp2(-(low + high) / 2);
}

pith_status calibration_save(Model *model, double temperature, const char *folder) {
    const Weight *head[] = {weights_find(&model->weights, "head.weight"),
                            weights_find(&model->weights, "head.bias")};
    Arena arena = {0};
    float *kept;
    TRY_NEW(&arena, kept, head[0]->count + head[1]->count);
    float *originals[] = {kept, kept + head[0]->count};
    for (size_t part = 0; part < COUNT_OF(head); part++) {
        float *values = weight_values(&model->weights, head[part]);
        memcpy(originals[part], values, head[part]->count * sizeof *values);
        for (size_t i = 0; i < head[part]->count; i++)
            values[i] = (float)(values[i] / temperature);
    }
    pith_status status = model_save(model, folder);
    for (size_t part = 0; part < COUNT_OF(head); part++)
        memcpy(weight_values(&model->weights, head[part]), originals[part],
               head[part]->count * sizeof *kept);
    arena_free(&arena);
    return status;
}
