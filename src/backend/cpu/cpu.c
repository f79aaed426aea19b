#include "backend/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "backend/cpu/onednn.h"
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

static bool has_amx(void) {
    return has_avx512_bf16() && onednn_has_amx();
}
#endif

typedef struct {
    const char *name;
    bool (*runs_here)(void);
    void (*install)(Backend *table);
    ElementType activations;
    bool onednn;
    bool for_tests; /* slow, but it lets any machine check the code that others run */
} Variant;

/* Best first. oneDNN measures faster than our kernels only with AMX, and there by four times. */
static const Variant variants[] = {
#ifdef __x86_64__
    {"onednn", has_amx, avx512_install, TYPE_BF16, .onednn = true},
    {"avx512", has_avx512_bf16, avx512_install, .activations = TYPE_BF16},
    {"avx512", has_avx512, avx512_install, .activations = TYPE_F32},
    {"onednn", has_avx512_bf16, avx512_install, TYPE_BF16, .onednn = true},
    {"onednn", has_avx512, avx512_install, TYPE_F32, .onednn = true},
    {"avx2", has_avx2, avx2_install, .activations = TYPE_F32},
    {"avx2", has_avx2, avx2_install, TYPE_BF16, .for_tests = true},
#endif
    {"portable", always, portable_install, .activations = TYPE_F32},
    {"portable", always, portable_install, TYPE_BF16, .for_tests = true},
};

static void close_cpu(Backend *backend) {
    onednn_close(cpu_of(backend)->onednn);
    free(backend);
}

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
    if (chosen->onednn && !(cpu->onednn = onednn_open(cpu->parts, false))) {
        free(cpu);
        return FAIL(PITH_UNSUPPORTED, "the %s kernels need oneDNN, which is not here",
                    chosen->name);
    }
    chosen->install(&cpu->table);
    cpu->table.close = close_cpu;
    snprintf(cpu->table.name, sizeof cpu->table.name, "%s", chosen->name);

    /* A large team needs more rows than a few images have. */
    int teams = CEIL_DIV(cpu->parts, 4);
    cpu->table.most_images *= teams;
    cpu->table.workspace_budget *= (size_t)teams;
    *backend = &cpu->table;
    return PITH_OK;
}

pith_status cpu_open(pith_precision precision, Backend **backend) {
    if (precision == PITH_PRECISION_INT8)
        return FAIL(PITH_UNSUPPORTED, "--precision int8: this CPU has no such kernels");
    const char *wanted = getenv("PITH_KERNELS");
    for (int i = 0; i < cpu_variant_count(); i++) {
        const Variant *variant = &variants[i];
        bool is_bf16 = variant->activations == TYPE_BF16;
        if (!variant->for_tests && variant->runs_here() &&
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
