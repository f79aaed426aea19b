/* Temperature scaling (Guo et al., 2017): all logits are divided by one number, so that a model is
 * right about as often as it claims. No answer changes. */
#ifndef PITH_TRAIN_CALIBRATION_H
#define PITH_TRAIN_CALIBRATION_H

#include "model/model.h"
#include "train/outcomes.h"

/* The temperature of least cross-entropy, from 1/16 to 16; 1 without cases. */
double calibration_temperature(const Outcomes *validation);

/* Saves the model with its head divided by `temperature`, so that whatever loads the weights gets
 * calibrated logits. The model itself stays as it is. */
pith_status calibration_save(Model *model, double temperature, const char *folder);

#endif
