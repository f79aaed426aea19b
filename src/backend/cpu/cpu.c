#include "backend/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/features.h"
#include "backend/cpu/team.h"
#include "backend/host.h"
#include "base/threads.h"

typedef struct {
    const char *name;
    void (*install)(Backend *table);
    pith_precision precision;
    ElementType activations, attends_in;
    unsigned needs;
    unsigned default_needs; /* besides, to be chosen when no precision is named */
    bool for_tests;         /* slow, but it lets any machine check the code that others run */
} Variant;

#define FP32 PITH_PRECISION_FP32, TYPE_F32, TYPE_F32
#define BF16 PITH_PRECISION_BF16, TYPE_BF16, TYPE_BF16
#define INT8_AND(activations) PITH_PRECISION_INT8, activations, activations
#define INT8_AND_SHORTS PITH_PRECISION_INT8, TYPE_F32, TYPE_I16

enum { WITH_BF16 = HAS_AVX512 | HAS_AVX512_BF16 };

/* Best first. */
static const Variant variants[] = {
#if defined(__x86_64__)
#ifndef WITHOUT_WIDE_KERNELS
    {"amx", amx_install, BF16, .needs = WITH_BF16 | HAS_AMX},
    {"avx512", avx512_install, BF16, .needs = WITH_BF16, .default_needs = HAS_QUICK_BF16},
    {"avx512", avx512_install, FP32, .needs = HAS_AVX512},
    {"amx", amx_install, INT8_AND(TYPE_BF16), .needs = WITH_BF16 | HAS_AMX},
    {"avx512", avx512_install, INT8_AND(TYPE_BF16),
     .needs = WITH_BF16 | HAS_QUICK_BF16 | HAS_AVX512_VNNI},
    {"avx512", avx512_install, INT8_AND_SHORTS, .needs = HAS_AVX512 | HAS_AVX512_VNNI},
    {"avxvnni", avxvnni_install, INT8_AND_SHORTS, .needs = HAS_AVX2 | HAS_AVX_VNNI},
#endif
    {"avx2", avx2_install, FP32, .needs = HAS_AVX2},
    {"avx2", avx2_install, INT8_AND_SHORTS, .needs = HAS_AVX2},
#elif defined(__aarch64__)
    {"neon", neon_install, FP32, .needs = 0},
    {"neon", neon_install, INT8_AND(TYPE_F32), .needs = HAS_ARM_DOT},
#endif
    {"portable", portable_install, FP32, .needs = 0},
    {"portable", portable_install, BF16, .for_tests = true},
    {"portable", portable_install, INT8_AND_SHORTS, .for_tests = true},
    {"emulated", emulated_install, BF16, .for_tests = true},
    {"emulated", emulated_install, INT8_AND(TYPE_BF16), .for_tests = true},
};

int cpu_variant_count(void) {
    return (int)COUNT_OF(variants);
}

pith_status cpu_open_variant(int variant, Backend **backend) {
    const Variant *chosen = &variants[variant];
    if (!cpu_has(chosen->needs))
        return FAIL(PITH_UNSUPPORTED, "this CPU cannot run the %s kernels", chosen->name);
    Cpu *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return FAIL_NO_MEMORY();
    *cpu = (Cpu){host_backend(chosen->activations), threads_count(), chosen->attends_in};
    chosen->install(&cpu->table);
    cpu->table.quantises = chosen->precision == PITH_PRECISION_INT8;
    snprintf(cpu->table.name, sizeof cpu->table.name, "%s", chosen->name);

    /* A large team needs more rows than a few images have. */
    int teams = CEIL_DIV(cpu->parts, 4);
    cpu->table.most_images *= teams;
    cpu->table.workspace_budget = (size_t)teams * 120000000;
    *backend = &cpu->table;
    return PITH_OK;
}

static bool offers(const Variant *variant, pith_precision precision) {
    if (precision == PITH_PRECISION_AUTO)
        return variant->precision != PITH_PRECISION_INT8 && cpu_has(variant->default_needs);
    return variant->precision == precision;
}

pith_status cpu_open(pith_precision precision, Backend **backend) {
    const char *wanted = getenv("PITH_KERNELS");
    const char *last = "";
    char others[128] = "";
    for (int i = 0; i < cpu_variant_count(); i++) {
        const Variant *variant = &variants[i];
        if (variant->for_tests || !offers(variant, precision) || !cpu_has(variant->needs))
            continue;
        if (!wanted || !*wanted || strcmp(wanted, variant->name) == 0)
            return cpu_open_variant(i, backend);
        if (strcmp(last, variant->name) != 0)
            snprintf(others + strlen(others), sizeof others - strlen(others), " %s,",
                     variant->name);
        last = variant->name;
    }
    if (*others)
        return FAIL(PITH_UNSUPPORTED, "PITH_KERNELS=%s: at this --precision, give%s or unset it",
                    wanted, others);
    return FAIL(PITH_UNSUPPORTED, "--precision %s; use --precision fp32",
                precision == PITH_PRECISION_BF16
                    ? "bf16: this CPU lacks AVX-512 BF16"
                    : "int8: this CPU has neither AVX2 nor Arm's dot product");
}
