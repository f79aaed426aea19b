#include "train/softmax.h"

#include <math.h>

Normaliser normaliser_of(const float *logits, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (logits[i] > logits[best])
            best = i;
    double largest = logits[best], others = 0;
    for (int i = 0; i < count; i++)
        others += i == best ? 0 : exp(logits[i] - largest);
    return (Normaliser){best, largest, log1p(others)};
}

double softmax(const float *logits, int count, float *probabilities) {
    Normaliser normaliser = normaliser_of(logits, count);
    for (int i = 0; probabilities && i < count; i++)
        probabilities[i] = (float)exp(log_probability(normaliser, logits[i]));
    return normaliser.largest + normaliser.log_sum;
}
