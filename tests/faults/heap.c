/* malloc and its kin, in front of the sanitizer's or of glibc's. */
#include <stdlib.h>

#include "faults/fault.h"

#define EXPORTED __attribute__((visibility("default")))
#define BEHIND(type, name, ...)                                                                    \
    type checked_##name(__VA_ARGS__) __asm__("__interceptor_" #name) __attribute__((weak));        \
    type plain_##name(__VA_ARGS__) __asm__("__libc_" #name)
#define NEXT(name) (checked_##name ? checked_##name : plain_##name)

BEHIND(void *, malloc, size_t);
BEHIND(void *, calloc, size_t, size_t);
BEHIND(void *, realloc, void *, size_t);
BEHIND(void *, memalign, size_t, size_t);
BEHIND(void, free, void *);

size_t checked_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes") __attribute__((weak));

static int64_t blocks;
static bool is_watched;

void heap_watch(void) {
    is_watched = true;
}

static bool fails(void) {
    return is_watched && fault_strikes(CALL_ALLOCATE);
}

/* The sanitizer's strdup, for one, allocates without passing here. */
int64_t heap_in_use(void) {
    return checked_bytes ? (int64_t)checked_bytes() : blocks;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

EXPORTED void *malloc(size_t size) {
    return fails() ? NULL : counted(NEXT(malloc)(size));
}

EXPORTED void *calloc(size_t count, size_t size) {
    return fails() ? NULL : counted(NEXT(calloc)(count, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return fails() ? NULL : counted(NEXT(memalign)(alignment, size));
}

EXPORTED void *realloc(void *block, size_t size) {
    if (fails())
        return NULL;
    void *moved = NEXT(realloc)(block, size);
    blocks -= block && (moved || size == 0);
    return counted(moved);
}

EXPORTED void free(void *block) {
    blocks -= block != NULL;
    NEXT(free)(block);
}

/* The sanitizer excuses the dynamic loader's blocks by malloc's caller, which is now this file.
 * Each trial counts what it leaks instead. */
EXPORTED const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void) {
    return "detect_leaks=0";
}
