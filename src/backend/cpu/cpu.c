#include "backend/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/team.h"
#include "backend/host.h"
#include "base/threads.h"

static bool always(void) {
    return true;
}

#ifdef __x86_64__
static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}

static bool has_avx512_bf16(void) {
    return has_avx512() && __builtin_cpu_supports("avx512bf16");
}
#endif

typedef struct {
    const char *name;
    bool (*runs_here)(void);
    void (*install)(Backend *table);
    ElementType activations;
    bool emulated; /* for tests only */
} Variant;

static const Variant variants[] = {
#ifdef __x86_64__
    {"avx512", has_avx512_bf16, avx512_install, TYPE_BF16, false},
    {"avx512", has_avx512, avx512_install, TYPE_F32, false},
    {"avx2", has_avx2, avx2_install, TYPE_F32, false},
    {"avx2", has_avx2, avx2_install, TYPE_BF16, true},
#endif
    {"portable", always, portable_install, TYPE_F32, false},
    {"portable", always, portable_install, TYPE_BF16, true},
};

int cpu_variant_count(void) {
    return (int)COUNT_OF(variants);
}

pith_status cpu_open_variant(int variant, Backend **backend) {
    const Variant *chosen = &variants[variant];
    if (!chosen->runs_here())
        return FAIL(PITH_UNSUPPORTED, "this CPU cannot run the %s kernels", chosen->name);
    Cpu *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return FAIL(PITH_NO_MEMORY, "out of memory");
    int threads = omp_get_max_threads();
    *cpu = (Cpu){.table = host_backend(chosen->activations), .parts = MIN(threads, MAX_THREADS)};
    chosen->install(&cpu->table);
    snprintf(cpu->table.name, sizeof cpu->table.name, "%s", chosen->name);

    /* A large team needs more rows than a few images have. */
    int teams = CEIL_DIV(cpu->parts, 4);
    cpu->table.most_images *= teams;
    cpu->table.workspace_budget *= (size_t)teams;
    *backend = &cpu->table;
    return PITH_OK;
}

pith_status cpu_open(pith_precision precision, Backend **backend) {
    const char *wanted = getenv("PITH_KERNELS");
    for (int i = 0; i < cpu_variant_count(); i++) {
        const Variant *variant = &variants[i];
        bool is_bf16 = variant->activations == TYPE_BF16;
        if (!variant->emulated && variant->runs_here() &&
            (!wanted || strcmp(wanted, variant->name) == 0) &&
            (precision == PITH_PRECISION_AUTO || is_bf16 == (precision == PITH_PRECISION_BF16)))
            return cpu_open_variant(i, backend);
    }
    if (wanted)
        return FAIL(PITH_UNSUPPORTED,
                    "PITH_KERNELS=%s: this CPU has no such kernels in this precision; unset it",
                    wanted);
    return FAIL(PITH_UNSUPPORTED,
                "--precision bf16: this CPU lacks AVX-512 BF16; use --precision fp32");
}
