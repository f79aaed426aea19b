/* What this CPU, and its operating system, let a program use. */
#ifndef PITH_BACKEND_CPU_FEATURES_H
#define PITH_BACKEND_CPU_FEATURES_H

#include <stdbool.h>

enum {
    HAS_AVX2 = 1 << 0, /* with FMA */
    HAS_AVX_VNNI = 1 << 1,
    HAS_AVX512 = 1 << 2, /* F, BW, DQ and VL */
    HAS_AVX512_BF16 = 1 << 3,
    HAS_AVX512_VNNI = 1 << 4,
    HAS_AMX = 1 << 5, /* for bf16 and bytes */
    HAS_ARM_DOT = 1 << 6,
    HAS_QUICK_BF16 = 1 << 7, /* vectors multiply it faster than fp32; on Intel's, they are slower */
};

/* Whether it has all of these. Asking for AMX also asks Linux to let this process use it. */
bool cpu_has(unsigned features);

#endif
