/* A ViT and a data set that are small enough to train in a test. */
#ifndef PITH_TESTS_TINY_H
#define PITH_TESTS_TINY_H

#include "base/random.h"
#include "model/model.h"

enum {
    TINY_SIDE = 32,
    TINY_PATCHES = 64,
    TINY_CLASSES = 3,
    TINY_BYTES = TINY_SIDE * TINY_SIDE * 3
};

/* Dense, with a head, and with weights large enough that every part of it matters. */
void tiny_model(uint64_t seed, Model *model);

/* Noise, with a square of the class's colour somewhere. */
void tiny_image(Random *random, int label, uint8_t *pixels);

/* These make their folder on first use. The data has the classes blue, green and red, with 16
 * images each in train/ and 6 each in test/. */
const char *tiny_checkpoint(void);
const char *tiny_data(void);

#endif
