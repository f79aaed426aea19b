/* The few functions of the GNU C library that Pith uses and Apple's lacks. There, the build puts
 * this header before each file. Elsewhere only a test uses it, to compare the two. */
#ifndef PITH_BASE_APPLE_GNU_H
#define PITH_BASE_APPLE_GNU_H

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With FNM_EXTMATCH it knows the groups @(a|b) and ?(a|b), one level deep. */
int gnu_fnmatch(const char *pattern, const char *name, int flags);

int gnu_strverscmp(const char *a, const char *b);

#ifdef __APPLE__
#include <search.h>
#include <xlocale.h>

extern char **environ;

void gnu_qsort_r(void *items, size_t count, size_t size,
                 int (*compare)(const void *a, const void *b, void *context), void *context);

void tdestroy(void *root, void (*free_key)(void *key));

static inline int versionsort(const struct dirent **a, const struct dirent **b) {
    return gnu_strverscmp((*a)->d_name, (*b)->d_name);
}

static inline void *gnu_mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

static inline void *gnu_reallocarray(void *items, size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(items, bytes);
}

#define FNM_EXTMATCH 0x4000
#define fnmatch gnu_fnmatch
#define strverscmp gnu_strverscmp
#define qsort_r gnu_qsort_r
#define mempcpy gnu_mempcpy
#define reallocarray gnu_reallocarray
#define fputs_unlocked fputs
#endif

#endif
