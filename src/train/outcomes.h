/* A model's answers beside the truth: all that scoring reads. */
#ifndef PITH_TRAIN_OUTCOMES_H
#define PITH_TRAIN_OUTCOMES_H

#include <stdint.h>

/* Which cases belong together, and so are not independent. All zeros: none do. */
typedef struct {
    const int *of_case; /* each below `count` */
    int count;
} Patients;

/* A case is an image, or a patient whose images were pooled. */
typedef struct {
    const float *logits; /* cases x classes. Of equal ones, the first is the answer */
    const int *labels;
    int64_t cases;
    int classes;
    Patients patients;
} Outcomes;

#endif
