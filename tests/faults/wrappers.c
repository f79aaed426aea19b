/* What the library calls in place of the functions that build.cmake lists. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "faults/fault.h"
#include "report/overlay.h"
#include "train/intervals.h"

#define WRAP(name)                                                                                 \
    __typeof__(name) real_##name __asm__("__real_" #name), wrapped_##name __asm__("__wrap_" #name)

WRAP(clock_gettime);
WRAP(fileno);
WRAP(fopen);
WRAP(fsync);
WRAP(mkdir);
WRAP(mmap);
WRAP(munmap);
WRAP(open);
WRAP(opendir);
WRAP(pread);
WRAP(pwrite);
WRAP(rename);
WRAP(unlink);
WRAP(bootstrap_intervals);
WRAP(overlay_draw);

/* These two would take most of a tiny run's time. With less work they make the same calls. */
pith_status wrapped_bootstrap_intervals(const Bootstrap *bootstrap, pith_interval *intervals) {
    Bootstrap fewer = *bootstrap;
    fewer.resamples = MIN(fewer.resamples, 20);
    return real_bootstrap_intervals(&fewer, intervals);
}

pith_status wrapped_overlay_draw(const Image *image, const PatchMap *map, const Region *truth,
                                 int side, Image *overlay) {
    return real_overlay_draw(image, map, truth, MIN(side, 24), overlay);
}

int wrapped_clock_gettime(clockid_t clock, struct timespec *time) {
    *time = (struct timespec){.tv_sec = (time_t)fault_clock()};
    return 0;
}

static int64_t mappings;

int64_t mappings_in_use(void) {
    return mappings;
}

void *wrapped_mmap(void *at, size_t size, int protection, int flags, int descriptor, off_t offset) {
    void *pages = fault_strikes(CALL_ALLOCATE)
                      ? MAP_FAILED
                      : real_mmap(at, size, protection, flags, descriptor, offset);
    mappings += pages != MAP_FAILED;
    return pages;
}

int wrapped_munmap(void *at, size_t size) {
    mappings--;
    return real_munmap(at, size);
}

int wrapped_open(const char *path, int flags, ...) {
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = creates ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return fault_strikes(creates ? CALL_WRITE : CALL_READ) ? -1 : real_open(path, flags, mode);
}

DIR *wrapped_opendir(const char *path) {
    return fault_strikes(CALL_READ) ? NULL : real_opendir(path);
}

ssize_t wrapped_pread(int descriptor, void *bytes, size_t size, off_t offset) {
    return fault_strikes(CALL_READ) ? -1 : real_pread(descriptor, bytes, size, offset);
}

ssize_t wrapped_pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    return real_pwrite(descriptor, bytes, fault_strikes(CALL_WRITE) ? size / 2 : size, offset);
}

/* No test here cuts the power, so none need wait for the disk. */
int wrapped_fsync(int descriptor) {
    return fault_strikes(CALL_WRITE) ? -1 : 0;
}

int wrapped_mkdir(const char *path, mode_t mode) {
    return fault_strikes(CALL_WRITE) ? -1 : real_mkdir(path, mode);
}

int wrapped_rename(const char *from, const char *to) {
    return fault_strikes(CALL_WRITE) ? -1 : real_rename(from, to);
}

/* A full disk still lets a file be removed, but a kill may come between two removals. */
int wrapped_unlink(const char *path) {
    fault_strikes(CALL_WRITE);
    return real_unlink(path);
}

/* stdio's own calls of write cannot be wrapped, so a stream for writing gets one of ours in front.
 */
typedef struct {
    FILE *front, *back;
} Stream;

static Stream streams[8];

/* One that fails has written half. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t size) {
    const int descriptor = real_fileno(((Stream *)cookie)->back);
    const ssize_t half = write(descriptor, bytes, size / 2);
    return fault_strikes(CALL_WRITE) ? half : half + write(descriptor, bytes + half, size - half);
}

static int close_stream(void *cookie) {
    Stream *stream = cookie;
    fclose(stream->back);
    *stream = (Stream){0};
    return fault_strikes(CALL_WRITE) ? EOF : 0;
}

FILE *wrapped_fopen(const char *path, const char *mode) {
    const bool writes = *mode == 'w';
    FILE *file = fault_strikes(writes ? CALL_WRITE : CALL_READ) ? NULL : real_fopen(path, mode);
    if (!file || !writes)
        return file;
    Stream *stream = streams;
    while (stream->back)
        if (++stream == streams + COUNT_OF(streams))
            abort();
    const cookie_io_functions_t calls = {.write = write_stream, .close = close_stream};
    if ((stream->front = fopencookie(stream, "w", calls))) {
        stream->back = file;
    } else {
        fclose(file);
        real_unlink(path);
        errno = ENOMEM;
    }
    return stream->front;
}

int wrapped_fileno(FILE *file) {
    for (const Stream *stream = streams; stream < streams + COUNT_OF(streams); stream++)
        if (stream->front == file)
            return real_fileno(stream->back);
    return real_fileno(file);
}
