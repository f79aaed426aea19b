#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char OPENING[] = "-- ", CLOSING[] = " --\n", NEXT[] = "\n-- ";

void fuzz_require(bool holds, const char *promise, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: not %s\nthe last error: %s\n", file, line, promise,
            pith_error_message());
    abort();
}

void fuzz_touch(const void *bytes, size_t size) {
    static char copy[1 << 16];
    for (size_t done = 0; done < size; done += sizeof copy)
        memcpy(copy, (const char *)bytes + done,
               size - done < sizeof copy ? size - done : sizeof copy);
    __asm__ volatile("" : : "r"(copy) : "memory");
}

static void write_if_named(const char *name, const uint8_t *part, size_t size) {
    char heading[80];
    const size_t length =
        (size_t)snprintf(heading, sizeof heading, "%s%s%s", OPENING, name, CLOSING);
    if (size < length || memcmp(part, heading, length) != 0)
        return;
    Path folder;
    if (strchr(name, '/') && path_format(&folder, "%.*s", (int)strcspn(name, "/"), name) == PITH_OK)
        folder_create(folder.text);
    FILE *file = fopen(name, "wbe");
    REQUIRE(file != NULL);
    fwrite(part + length, 1, size - length, file);
    REQUIRE(fclose(file) == 0);
}

pith_status fuzz_run(const FuzzTarget *target, const uint8_t *input, size_t size) {
    for (size_t start = 0, length; start < size; start += length + 1) {
        const uint8_t *next = memmem(input + start, size - start, NEXT, strlen(NEXT));
        length = (next ? (size_t)(next - input) : size) - start;
        for (const char *const *name = target->files; *name; name++)
            write_if_named(*name, input + start, length);
    }
    error_set("%s", "");
    const pith_status status = target->read();
    const char *message = pith_error_message();
    REQUIRE(status == PITH_OK || *message);
    for (const char *const *name = target->files; *name; name++)
        unlink(*name);
    return status;
}
