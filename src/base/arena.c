#include "base/arena.h"

#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/numbers.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) ((void)0)
#endif

/* Each request is its own allocation, so that the address sanitizer sees every overrun. */
struct ArenaBlock {
    struct ArenaBlock *older;
};

static void *out_of_memory(double bytes) {
    error_set("out of memory: %.0f MB more were needed; close other programs or lower --size",
              ceil(bytes / 1e6));
    return NULL;
}

void use_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    const size_t overhead = sizeof(struct ArenaBlock) + CACHE_LINE;
    struct ArenaBlock *block = NULL;
    if (size == 0 || count <= (PTRDIFF_MAX - overhead) / size)
        block = calloc(1, count * size + overhead);
    if (!block)
        return out_of_memory((double)count * (double)size);
    use_huge_pages((char *)block, count * size);
    block->older = arena->newest;
    arena->newest = block;
    char *after = (char *)(block + 1);
    char *start = after + (CACHE_LINE - (uintptr_t)after % CACHE_LINE);
    ASAN_POISON_MEMORY_REGION(after, (size_t)(start - after));
    ASAN_POISON_MEMORY_REGION(start + count * size, (uintptr_t)after % CACHE_LINE);
    return start;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, bytes, 1);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, bytes, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        struct ArenaBlock *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

void *pages_allocate(size_t bytes) {
    void *pages =
        mmap(NULL, MAX(bytes, 1), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return out_of_memory((double)bytes);
    use_huge_pages(pages, bytes);
    return pages;
}

void pages_keep_small(void *pages, size_t bytes) {
#ifdef MADV_NOHUGEPAGE
    madvise(pages, bytes, MADV_NOHUGEPAGE);
#endif
}

void pages_free(void *pages, size_t bytes) {
    if (pages)
        munmap(pages, MAX(bytes, 1));
}
