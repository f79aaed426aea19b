/* What libFuzzer calls. The build names the target, and scripts/fuzz gives it a folder. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"

enum { MOST_PAGES_BYTES = 16 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    fuzz_run(&TARGET, input, size);
    return 0;
}

/* The sanitizer does not see a read past the end of a mapping, so Pith's come from the heap. A
 * configuration may rightly ask for gigabytes of weights, and is told that there are none. */
void *fuzz_mmap(void *place, size_t size, int protection, int flags, int descriptor, off_t offset) {
    void *bytes;
    errno = ENOMEM;
    if (size > MOST_PAGES_BYTES || posix_memalign(&bytes, 64, size) != 0)
        return MAP_FAILED;
    if (flags & MAP_ANONYMOUS)
        return memset(bytes, 0, size);
    REQUIRE(pread(descriptor, bytes, size, offset) == (ssize_t)size);
    return bytes;
}

int fuzz_munmap(void *bytes, size_t size) {
    free(bytes);
    return 0;
}
