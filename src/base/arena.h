/* Memory that is freed all at once, so that an error path has one thing to clean up. */
#ifndef PITH_BASE_ARENA_H
#define PITH_BASE_ARENA_H

#include <stddef.h>

#include "base/error.h"

enum { CACHE_LINE = 64 };

/* `Arena arena = {0};` is empty. Not for several threads at once. */
typedef struct {
    struct ArenaBlock *newest;
} Arena;

/* Zeroed and aligned to a cache line. On failure or overflow: NULL, with the error set. */
void *arena_allocate(Arena *arena, size_t count, size_t size);

/* A formatted string, or NULL as above. */
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);

void arena_free(Arena *arena);

/* Assigns, and returns PITH_NO_MEMORY from the enclosing function if the value is NULL. */
#define TRY_SET(pointer, value)                                                                    \
    do {                                                                                           \
        if (!((pointer) = (value)))                                                                \
            return PITH_NO_MEMORY;                                                                 \
    } while (0)

/* Points `pointer` at `count` zeroed elements of its own type. */
#define TRY_NEW(arena, pointer, count)                                                             \
    TRY_SET(pointer, arena_allocate(arena, (size_t)(count), sizeof *(pointer)))

/* Zeroed pages of their own, huge ones where the system has them; for weights and activations. */
void *pages_allocate(size_t bytes);
void pages_free(void *pages, size_t bytes);

/* For large arrays, which then take fewer page faults and miss the TLB less. Arenas do it too. */
void use_huge_pages(void *memory, size_t bytes);

/* For pages that are touched only here and there, where each touch would claim a huge one. */
void pages_keep_small(void *pages, size_t bytes);

#endif
