/* Scoring by image or by patient. */
#ifndef PITH_TRAIN_PATIENTS_H
#define PITH_TRAIN_PATIENTS_H

#include "data/sample.h"
#include "pith/scores.h"
#include "train/outcomes.h"

/* Numbers the samples' groups. Without any, `patients` is all zeros. */
pith_status patients_of(Arena *arena, Samples samples, Patients *patients);

/* Labelled samples, and a model's logits for them. */
typedef struct {
    Samples samples;
    const float *logits;
    int classes;
    const char *const *class_names;
} Answered;

/* The cases that `scoring` asks for. Without logits, this only checks that there can be such. */
pith_status outcomes_of(Arena *arena, const Answered *answered, pith_scoring scoring,
                        Outcomes *outcomes);

/* The same, and their scores with all intervals. */
pith_status score_answered(Arena *arena, const Answered *answered, pith_scoring scoring,
                           Outcomes *outcomes, pith_scores *scores);

#endif
