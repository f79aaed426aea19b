#ifndef PITH_TESTS_CONVNET_RIGS_H
#define PITH_TESTS_CONVNET_RIGS_H

#include "support/op_cases.h"

/* `tokens` by `width` pixels, to `size` channels. */
void pixels_case(Rig *rig, const OpCase *c);

/* Planes `tokens` high, from `width` to `size` channels, with filters of side `queries`. */
void convolution_case(Rig *rig, const OpCase *c);

void relu_case(Rig *rig, const OpCase *c);
void dropout_case(Rig *rig, const OpCase *c);

#endif
