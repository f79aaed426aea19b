/* Whole files: read by mapping, written beside their place and renamed. */
#ifndef PITH_BASE_FILE_H
#define PITH_BASE_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    char text[PATH_MAX];
} Path;

/* Fails if the result is too long. The arguments must not point into `path`. */
pith_status path_format(Path *path, const char *format, ...) PRINTF_LIKE(2);

/* These follow symbolic links. */
bool is_file(const char *path);
bool is_folder(const char *path);
bool is_same_file(const char *a, const char *b); /* or folder; false if either is missing or NULL */

/* As `mkdir -p`. */
pith_status folder_create(const char *path);

/* Makes the renames within it outlast a power cut. */
pith_status folder_sync(const char *path);

typedef struct {
    const uint8_t *bytes; /* NULL for an empty file */
    size_t size;
} MappedFile;

pith_status file_map(const char *path, MappedFile *file);
void file_unmap(MappedFile *file);

/* As file_map, and leaves the file open for the caller to close, unless it fails or is empty. */
pith_status file_map_and_open(const char *path, MappedFile *file, int *descriptor);

/* Reads all `size` bytes from `offset`, or fails. */
pith_status file_read_at(const char *path, int descriptor, size_t offset, size_t size, void *bytes);

/* What follows a file's name while it is being written, for fnmatch. */
#define PARTIAL_FILE_PATTERN ".[0-9]*.partial"

/* A file that appears whole or not at all. */
typedef struct {
    FILE *stream;
    Path path, temporary;
} NewFile;

pith_status file_begin(const char *path, NewFile *file);

/* If `status` is PITH_OK and so was every write, puts the file in its place; else removes it.
 * Returns the first failure. */
pith_status file_finish(NewFile *file, pith_status status);

pith_status file_write(const char *path, const void *bytes, size_t size);

/* PITH_IO_ERROR or PITH_NO_MEMORY, with "`path`: cannot `action`: " and errno's text. */
pith_status fail_errno(const char *path, const char *action);

#endif
