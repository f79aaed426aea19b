/* Timing the real training step or forward pass, on generated pixels. */
#ifndef PITH_BENCH_H
#define PITH_BENCH_H

#include "pith/options.h"
#include "pith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    bool train;               /* time training steps, not prediction */
    pith_model_options model; /* default: "vit-s16", dense */
    int batch;                /* 0: 32 */
    int steps;                /* timed after a warm-up; 0: 7 */
    int classes;              /* of a new head; 0: the model's own head, or 100 */
    bool profile;             /* take the steps again, and time each operation */
} pith_bench_options;

typedef enum { PITH_PASS_FORWARD, PITH_PASS_BACKWARD, PITH_PASS_UPDATE } pith_pass;

/* The operations of one kind and shape, in one step. */
typedef struct {
    const char *operation; /* such as "attention" */
    char shape[64];        /* "197x384 > 197x1152": an image's tokens and width, in and out */
    pith_pass pass;
    int64_t calls;
    double seconds;
    int64_t multiply_adds; /* of its products; what a mask leaves out counts too */
} pith_profile_row;

typedef struct {
    pith_profile_row *rows; /* the slowest first */
    int count;
    double seconds; /* of the mean step, with the time between operations */
    double ceiling; /* the multiply-adds a second that the hardware allows; NaN if unknown */
} pith_profile;

typedef struct {
    double images_per_s;   /* at the median step */
    double peak_memory_mb; /* of the process, on the host */
    double connection_ratio;
    int64_t multiply_adds; /* of one image's forward pass */
    int batch, threads;
    pith_precision precision; /* never AUTO */
    char kernels[64];         /* which code ran, such as "avx2" */
    pith_profile profile;     /* empty unless it was asked for */
} pith_bench_result;

PITH_API pith_status pith_bench(const pith_bench_options *options, const pith_runtime *runtime,
                                pith_bench_result *result);
PITH_API void pith_bench_result_free(pith_bench_result *result);

#ifdef __cplusplus
}
#endif
#endif
