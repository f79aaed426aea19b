#include "faults/tree.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static Tree *being_read; /* nftw passes no context */

static void require(bool holds) {
    if (!holds)
        abort();
}

static int read_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    Tree *tree = being_read;
    require(tree->count < MOST_TREE_FILES);
    TreeFile *file = &tree->files[tree->count++];
    *file = (TreeFile){.path = arena_format(&tree->arena, "%s%s", path, type == FTW_D ? "/" : "")};
    if (type == FTW_D)
        return 0;
    file->size = (size_t)info->st_size;
    file->bytes = arena_allocate(&tree->arena, file->size, 1);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    require(file_read_at(path, descriptor, 0, file->size, file->bytes) == PITH_OK);
    close(descriptor);
    file->hash = XXH3_64bits(file->bytes, file->size);
    return 0;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const TreeFile *)left)->path, ((const TreeFile *)right)->path);
}

void tree_read(const char *folder, Tree *tree) {
    arena_free(&tree->arena);
    tree->count = 0;
    being_read = tree;
    nftw(folder, read_entry, 16, FTW_PHYS);
    qsort(tree->files, (size_t)tree->count, sizeof *tree->files, compare_paths);
}

void tree_restore(const char *folder, const Tree *tree) {
    static Tree present;
    tree_read(folder, &present);
    for (int i = present.count - 1; i >= 0; i--)
        require(remove(present.files[i].path) == 0);
    for (const TreeFile *file = tree->files; file < tree->files + tree->count; file++)
        require((file->bytes ? file_write(file->path, file->bytes, file->size)
                             : folder_create(file->path)) == PITH_OK);
}

const TreeFile *tree_find(const Tree *tree, const char *path) {
    return bsearch(&(TreeFile){.path = path}, tree->files, (size_t)tree->count, sizeof *tree->files,
                   compare_paths);
}

uint64_t tree_hash(const Tree *tree) {
    uint64_t hash = 1;
    for (const TreeFile *file = tree->files; file < tree->files + tree->count; file++)
        hash = XXH3_64bits_withSeed(file->path, strlen(file->path), 3 * hash + file->hash);
    return hash;
}
