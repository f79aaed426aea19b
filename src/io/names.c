/* A hash table with linear probing. A name of up to seven bytes is its own key, so finding one
 * costs a single miss of the cache. */
#include "io/names.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/numbers.h"
#include "graph/graph.h"
#include "io/unicode.h"

enum { TEXT_BLOCK = 1 << 16, FIRST_ROOM = 64 };

static const uint64_t HASHED = (uint64_t)1 << 63;

typedef struct NameSlot {
    uint64_t key; /* 0 while it is free */
    int number;
} NameSlot;

static uint64_t key_of(const char *name) {
    uint64_t key = 1;
    for (int i = 0; name[i]; i++) {
        if (i == 7)
            return XXH3_64bits(name, strlen(name)) | HASHED;
        key = key << 8 | (unsigned char)name[i];
    }
    return key;
}

static size_t home_of(const Names *names, uint64_t key) {
    return (key ^ key >> 29) * 0x9E3779B97F4A7C15U >> 36 & (2 * (size_t)names->room - 1);
}

void names_prefetch(const Names *names, const char *name) {
    if (names->room)
        __builtin_prefetch(&names->slots[home_of(names, key_of(name))]);
}

/* The name's slot, or the free one where it belongs. */
static NameSlot *slot_of(const Names *names, const char *name, uint64_t key) {
    size_t mask = 2 * (size_t)names->room - 1;
    for (size_t at = home_of(names, key);; at++) {
        NameSlot *slot = &names->slots[at & mask];
        if (!slot->key || (slot->key == key &&
                           (!(key & HASHED) || strcmp(names->items[slot->number], name) == 0)))
            return slot;
    }
}

static pith_status grow(Arena *arena, Names *names) {
    Names old = *names;
    names->room = MAX(2 * old.room, FIRST_ROOM);
    TRY_NEW(arena, names->items, names->room);
    TRY_NEW(arena, names->slots, 2 * (size_t)names->room);
    for (int number = 0; number < old.count; number++) {
        const char *name = names->items[number] = old.items[number];
        *slot_of(names, name, key_of(name)) = (NameSlot){key_of(name), number};
    }
    return PITH_OK;
}

static pith_status copy_text(Arena *arena, Names *names, const char *name, const char **copy) {
    size_t bytes = strlen(name) + 1;
    if (bytes > names->free_bytes) {
        TRY_NEW(arena, names->free_text, MAX(bytes, TEXT_BLOCK));
        names->free_bytes = MAX(bytes, TEXT_BLOCK);
    }
    *copy = memcpy(names->free_text, name, bytes);
    names->free_text += bytes;
    names->free_bytes -= bytes;
    return PITH_OK;
}

static pith_status add_composed(Arena *arena, Names *names, const char *name, int *number) {
    if (names->count == names->room)
        TRY(grow(arena, names));
    uint64_t key = key_of(name);
    NameSlot *slot = slot_of(names, name, key);
    if (!slot->key) {
        if (names->count == MAX_GRAPH_NODES)
            return FAIL(PITH_BAD_INPUT, "the graph has more than the limit of %d nodes; split it",
                        MAX_GRAPH_NODES);
        TRY(copy_text(arena, names, name, &names->items[names->count]));
        *slot = (NameSlot){key, names->count++};
    }
    *number = slot->number;
    return PITH_OK;
}

pith_status names_add(Arena *arena, Names *names, const char *name, int *number) {
    Arena scratch = {0};
    TRY_SET(name, unicode_composed(&scratch, name));
    pith_status status = add_composed(arena, names, name, number);
    arena_free(&scratch);
    return status;
}

pith_status names_count_to(Arena *arena, Names *names, int count) {
    for (int i = 1, number; i <= count; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        TRY(names_add(arena, names, name, &number));
    }
    return PITH_OK;
}

int names_find(const Names *names, const char *name) {
    Arena scratch = {0};
    name = unicode_composed(&scratch, name);
    const NameSlot *slot = name && names->room ? slot_of(names, name, key_of(name)) : NULL;
    arena_free(&scratch);
    return slot && slot->key ? slot->number : -1;
}

bool is_whole_number(const char *name) {
    size_t digits = 0;
    while (name[digits] >= '0' && name[digits] <= '9')
        digits++;
    return digits > 0 && digits < 19 && !name[digits];
}

typedef struct {
    long long value;
    const char *name;
    int number;
} Numbered;

static int compare_values(const void *left, const void *right) {
    const Numbered *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value ? -1 : 1) : strcmp(a->name, b->name);
}

pith_status names_sort_numbers(Arena *arena, Names *names, int **renumbered) {
    *renumbered = NULL;
    if (names->count == 0)
        return PITH_OK;
    for (int number = 0; number < names->count; number++)
        if (!is_whole_number(names->items[number]))
            return PITH_OK;
    Arena scratch = {0};
    Numbered *sorted;
    TRY_NEW(arena, *renumbered, names->count);
    TRY_NEW(&scratch, sorted, names->count);
    for (int i = 0; i < names->count; i++)
        sorted[i] = (Numbered){strtoll(names->items[i], NULL, 10), names->items[i], i};
    qsort(sorted, (size_t)names->count, sizeof *sorted, compare_values);
    for (int i = 0; i < names->count; i++) {
        names->items[i] = sorted[i].name;
        (*renumbered)[sorted[i].number] = i;
    }
    for (NameSlot *slot = names->slots; slot < names->slots + 2 * (size_t)names->room; slot++)
        if (slot->key)
            slot->number = (*renumbered)[slot->number];
    arena_free(&scratch);
    return PITH_OK;
}
