/* Files that zlib reads, whether they are compressed or not. */
#ifndef PITH_IO_GZIP_H
#define PITH_IO_GZIP_H

#include <stdbool.h>
#include <sys/stat.h>
#include <zlib.h>

/* False if the file is too short to give this many bytes, so that a damaged header is not believed
 * and costs no memory. Deflate shrinks nothing by more than 1032 to 1. */
static inline bool gzip_could_hold(gzFile file, const char *path, double bytes) {
    struct stat info;
    return stat(path, &info) != 0 || !S_ISREG(info.st_mode) ||
           bytes <= (double)info.st_size * (gzdirect(file) ? 1 : 1032);
}

#endif
