/* The names of a graph's nodes, numbered as they are first met. Case counts; how an accent is
 * encoded does not. */
#ifndef PITH_IO_NAMES_H
#define PITH_IO_NAMES_H

#include <stdbool.h>

#include "base/arena.h"

/* `Names names = {0};` is empty. */
typedef struct {
    const char **items;
    int count;

    struct NameSlot *slots; /* twice as many as there is room for items */
    int room;
    char *free_text;
    size_t free_bytes;
} Names;

/* Gives the number of `name`, and first adds a copy of it if it is new. */
pith_status names_add(Arena *arena, Names *names, const char *name, int *number);

/* Begins to fetch the memory that adding this name will need. */
void names_prefetch(const Names *names, const char *name);

/* Adds "1" to `count`. */
pith_status names_count_to(Arena *arena, Names *names, int count);

/* -1 if there is none. */
int names_find(const Names *names, const char *name);

/* Digits alone, and few enough for a long long. */
bool is_whole_number(const char *name);

/* If all are whole numbers, sorts them by value and gives each one's new number; else NULL. */
pith_status names_sort_numbers(Arena *arena, Names *names, int **renumbered);

#endif
