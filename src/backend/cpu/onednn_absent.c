/* For a build without oneDNN, in which our own kernels run every product. */
#include "backend/cpu/onednn.h"

bool onednn_has_amx(void) {
    return false;
}

Onednn *onednn_open(int parts, bool allow_reference) {
    return NULL;
}

void onednn_close(Onednn *onednn) {}

bool onednn_multiply(Onednn *onednn, int part, OnednnShape shape, const void *a, const void *b,
                     float *sums) {
    return false;
}
