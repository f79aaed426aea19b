/* What the kernels of every instruction set know of their back end. */
#ifndef PITH_BACKEND_CPU_TEAM_H
#define PITH_BACKEND_CPU_TEAM_H

#include "backend/backend.h"
#include "base/crew.h"
#include "base/numbers.h"

typedef struct {
    Backend table;
    /* Work is cut into this many fixed parts, each with its own scratch memory. Sums then have one
     * order, whichever thread takes which part. */
    int parts;
    ElementType attends_in; /* the operands of attention's forward products */
} Cpu;

static inline const Cpu *cpu_of(const Backend *backend) {
    return (const Cpu *)backend;
}

typedef struct {
    int begin, end;
} Range;

/* One of `parts` nearly equal shares of [0, count), cut at multiples of `unit`. */
static inline Range share_of(int count, int unit, int part, int parts) {
    int64_t units = CEIL_DIV(count, unit);
    int begin = (int)(units * part / parts) * unit, end = (int)(units * (part + 1) / parts) * unit;
    return (Range){MIN(begin, count), MIN(end, count)};
}

static inline int range_size(Range range) {
    return range.end - range.begin;
}

/* Runs `pass` on each part's share of [0, count), which are usually an operation's rows. */
typedef void (*PartialPass)(const Op *op, int images, Range own, int part);
void team_share(const Backend *backend, const Op *op, int images, int count, PartialPass pass);

/* Hands out consecutive pieces of a block of memory. With a NULL base it only measures, so one
 * function can both size and lay out a kernel's scratch. */
typedef struct {
    char *base;
    size_t used;
} Carver;

static inline void *carve(Carver *carver, size_t bytes) {
    size_t offset = carver->used;
    carver->used += ROUND_UP(bytes, 64);
    return carver->base ? carver->base + offset : NULL;
}

/* Each puts one instruction set's kernels into the table. */
void amx_install(Backend *table);
void avx512_install(Backend *table);
void avxvnni_install(Backend *table);
void avx2_install(Backend *table);
void neon_install(Backend *table);
void portable_install(Backend *table);
void emulated_install(Backend *table);

#endif
