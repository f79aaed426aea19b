/* From logits to probabilities, for logits of any size. */
#ifndef PITH_TRAIN_SOFTMAX_H
#define PITH_TRAIN_SOFTMAX_H

/* The softmax's two parts. Added up they would lose the small one beside a huge logit. */
typedef struct {
    int answer; /* the first of the largest logits */
    double largest;
    double log_sum; /* of the exponentials, after taking away the largest logit */
} Normaliser;

Normaliser normaliser_of(const float *logits, int count);

static inline double log_probability(Normaliser normaliser, float logit) {
    return (logit - normaliser.largest) - normaliser.log_sum;
}

/* Writes `count` probabilities, unless `probabilities` is NULL; it may be `logits` itself. Returns
 * the log of the sum of exponentials: less a class's logit, that is its cross-entropy. */
double softmax(const float *logits, int count, float *probabilities);

#endif
