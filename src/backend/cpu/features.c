#include "backend/cpu/features.h"

#if defined(__x86_64__)
#include <cpuid.h>
#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>
#endif

/* See "Using XSTATE features in user space applications" in Linux's manual. */
static bool may_use_amx(void) {
#ifdef __linux__
    enum {
        REQUEST_PERMISSION = 0x1023,
        TILE_DATA = 18,
        BF16 = 1 << 22,
        TILE = 1 << 24,
        INT8 = 1 << 25
    };
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (d & BF16) && (d & TILE) && (d & INT8) &&
           syscall(SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) == 0;
#else
    return false;
#endif
}

static bool has_avx_vnni(void) {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a & bit_AVXVNNI);
}

static bool has(unsigned feature) {
    switch (feature) {
    case HAS_AVX2: return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    case HAS_AVX_VNNI: return has_avx_vnni();
    case HAS_AVX512:
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    case HAS_AVX512_BF16: return __builtin_cpu_supports("avx512bf16");
    case HAS_QUICK_BF16: return __builtin_cpu_is("amd");
    case HAS_AVX512_VNNI: return __builtin_cpu_supports("avx512vnni");
    default: return feature == HAS_AMX && may_use_amx();
    }
}
#elif defined(__aarch64__) && defined(__APPLE__)
static bool has(unsigned feature) {
    return feature == HAS_ARM_DOT; /* as every Mac with such a CPU does */
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static bool has(unsigned feature) {
    return feature == HAS_ARM_DOT && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
}
#else
static bool has(unsigned feature) {
    return false;
}
#endif

bool cpu_has(unsigned features) {
    for (; features; features &= features - 1)
        if (!has(features & -features))
            return false;
    return true;
}
