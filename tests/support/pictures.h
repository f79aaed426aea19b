/* Images and data sets for tests to make. */
#ifndef PITH_TESTS_PICTURES_H
#define PITH_TESTS_PICTURES_H

#include "io/image.h"
#include "pith/options.h"

/* For the caller to free. */
Image picture_noise(uint64_t seed, int height, int width);

/* Red grows to the right and green downwards, each from 0 to 255. */
Image picture_ramps(int height, int width);

/* Saves and frees the image: as JPEG if `path` ends in ".jpg", else as PNG. */
void picture_save(const char *path, Image image);

/* Writes `count` small, different images as 0.png, 1.png, ... in this folder of the scratch folder.
 * No two calls write the same image. */
void pictures_fill(const char *folder, int count);

/* Writes bytes without waiting for the disk. */
void bytes_save(const char *path, const void *bytes, size_t size);

/* Gathers notices, a line each, in `text`. */
typedef struct {
    pith_monitor monitor;
    char text[1 << 14];
    int count;
} NoticeLog;

/* Empties the log, and returns the monitor that fills it. */
const pith_monitor *notice_log_start(NoticeLog *log);

#endif
