/* An input is a small folder: each line "-- NAME --" begins a file. A target writes out the files
 * whose names it knows, reads them as Pith does, and aborts if a reader breaks a promise. */
#ifndef PITH_FUZZ_H
#define PITH_FUZZ_H

#include "base/file.h"

typedef struct {
    const char *name;
    const char *files[12];     /* ends with NULL */
    pith_status (*read)(void); /* in the folder that holds them */
} FuzzTarget;

extern const FuzzTarget FUZZ_CIFAR, FUZZ_CONFIGURATIONS, FUZZ_GRAPHS, FUZZ_IDX, FUZZ_SAFETENSORS,
    FUZZ_TABLES;

/* In the current folder, which must be the caller's own. Returns what the readers did. */
pith_status fuzz_run(const FuzzTarget *target, const uint8_t *input, size_t size);

/* Reads every byte, so that the sanitizer checks that they are there. */
void fuzz_touch(const void *bytes, size_t size);

void fuzz_require(bool holds, const char *promise, const char *file, int line);
#define REQUIRE(promise) fuzz_require(promise, #promise, __FILE__, __LINE__)

#endif
