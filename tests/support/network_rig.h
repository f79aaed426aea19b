/* The tiny ViT on a back end, with a batch of images to run it on. */
#ifndef PITH_TESTS_NETWORK_RIG_H
#define PITH_TESTS_NETWORK_RIG_H

#include "model/network.h"
#include "support/tiny.h"

enum { RIG_IMAGES = 5, RIG_LOGITS = RIG_IMAGES * TINY_CLASSES };

typedef struct {
    Backend *backend;
    Model model;
    Network network;
    uint8_t pixels[RIG_IMAGES * TINY_BYTES];
    int32_t labels[RIG_IMAGES];
} NetworkRig;

/* A graph that masks all blocks but the first. */
pith_wiring_options rig_wiring(pith_assign assign, pith_mask mask);

/* On the fast CPU back end in fp32, or else on the reference. */
void network_rig_open(NetworkRig *rig, bool fast, pith_wiring_options wiring, Pooling pooling,
                      int batch);
void network_rig_close(NetworkRig *rig);

/* Returns the mean loss before the step. */
double network_rig_step(NetworkRig *rig, double rate, int number);

double largest_difference(const float *a, const float *b, size_t count);

/* Over two steps and a prediction, which the fast back end cuts into other groups of images. */
void assert_fast_follows_reference(pith_wiring_options wiring, Pooling pooling);

#endif
