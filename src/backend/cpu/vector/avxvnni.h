/* AVX2 with the dot product of bytes, which avx2.h uses when the compiler's flags allow it. */
#include "backend/cpu/vector/avx2.h"
