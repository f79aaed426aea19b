#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

pith_status fail_errno(const char *path, const char *action) {
    const pith_status status = errno == ENOMEM ? PITH_NO_MEMORY : PITH_IO_ERROR;
    return FAIL(status, "%s: cannot %s: %s", path, action, strerror(errno));
}

pith_status path_format(Path *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= sizeof path->text)
        return FAIL(PITH_BAD_INPUT, "%.200s...: the path is too long", path->text);
    return PITH_OK;
}

bool is_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

pith_status folder_create(const char *path) {
    Path part;
    TRY(path_format(&part, "%s/", path));
    for (char *slash = part.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!is_folder(part.text) && mkdir(part.text, 0777) != 0 && errno != EEXIST)
            return fail_errno(part.text, "create the folder");
        *slash = '/';
    }
    if (!is_folder(path))
        return FAIL(PITH_IO_ERROR, "'%s' is not a folder; choose another name", path);
    return PITH_OK;
}

pith_status folder_sync(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_errno(path, "open");
    /* A file system that cannot sync a folder says EINVAL. */
    const pith_status status =
        fsync(descriptor) == 0 || errno == EINVAL ? PITH_OK : fail_errno(path, "write");
    close(descriptor);
    return status;
}

static pith_status map_open_file(const char *path, int descriptor, MappedFile *file) {
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return fail_errno(path, "read");
    if (!S_ISREG(info.st_mode))
        return FAIL(PITH_BAD_INPUT, "%s: not a plain file", path);
    if (info.st_size == 0)
        return PITH_OK;
    void *bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(path, "read");
    *file = (MappedFile){bytes, (size_t)info.st_size};
    return PITH_OK;
}

pith_status file_map_and_open(const char *path, MappedFile *file, int *descriptor) {
    *file = (MappedFile){0};
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe must not hang us */
    if (*descriptor < 0)
        return fail_errno(path, "open");
    pith_status status = map_open_file(path, *descriptor, file);
    if (!file->bytes)
        close(*descriptor);
    return status;
}

pith_status file_map(const char *path, MappedFile *file) {
    int descriptor;
    TRY(file_map_and_open(path, file, &descriptor));
    if (file->bytes)
        close(descriptor);
    return PITH_OK;
}

pith_status file_read_at(const char *path, int descriptor, size_t offset, size_t size,
                         void *bytes) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return FAIL(PITH_IO_ERROR, "%s: it was cut short while it was open; try again", path);
        if (got < 0 && errno != EINTR)
            return fail_errno(path, "read");
        done += got > 0 ? (size_t)got : 0;
    }
    return PITH_OK;
}

void file_unmap(MappedFile *file) {
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (MappedFile){0};
}

pith_status file_begin(const char *path, NewFile *file) {
    file->stream = NULL;
    TRY(path_format(&file->path, "%s", path));
    for (int number = 0; number == 0 || (!file->stream && errno == EEXIST); number++) {
        TRY(path_format(&file->temporary, "%s.%d.partial", path, number));
        file->stream = fopen(file->temporary.text, "wbxe"); /* no two writers get one name */
    }
    return file->stream ? PITH_OK : fail_errno(path, "write");
}

pith_status file_finish(NewFile *file, pith_status status) {
    FILE *stream = file->stream;
    if (status == PITH_OK && (fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0))
        status = fail_errno(file->path.text, "write");
    if (fclose(stream) != 0 && status == PITH_OK)
        status = fail_errno(file->path.text, "write");
    if (status == PITH_OK && rename(file->temporary.text, file->path.text) != 0)
        status = fail_errno(file->path.text, "write");
    if (status != PITH_OK)
        unlink(file->temporary.text);
    file->stream = NULL;
    return status;
}

pith_status file_write(const char *path, const void *bytes, size_t size) {
    NewFile file;
    TRY(file_begin(path, &file));
    fwrite(bytes, 1, size, file.stream);
    return file_finish(&file, PITH_OK);
}
