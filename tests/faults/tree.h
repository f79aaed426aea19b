/* A folder's contents, held in memory. These abort on any failure. */
#ifndef PITH_TESTS_TREE_H
#define PITH_TESTS_TREE_H

#include "base/arena.h"
#include "base/file.h"

enum { MOST_TREE_FILES = 256 };

typedef struct {
    const char *path; /* a folder's ends in '/' */
    uint8_t *bytes;
    size_t size;
    uint64_t hash;
} TreeFile;

typedef struct {
    TreeFile files[MOST_TREE_FILES]; /* by path */
    int count;
    Arena arena;
} Tree;

/* `tree` is all zeros, or holds one to replace. A missing folder is an empty tree. */
void tree_read(const char *folder, Tree *tree);

/* Puts the tree in the place of what the folder holds now. */
void tree_restore(const char *folder, const Tree *tree);

/* NULL if there is none. */
const TreeFile *tree_find(const Tree *tree, const char *path);

uint64_t tree_hash(const Tree *tree);

#endif
