#include "pith/status.h"

const char *pith_version(void) {
    return PITH_VERSION;
}
