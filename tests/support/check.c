#include "support/check.h"

#include <ftw.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/file.h"

void check_status(pith_status actual, pith_status expected, const char *text, const char *file,
                  int line) {
    if (actual == expected && strstr(pith_error_message(), text))
        return;
    print_error("status %d \"%s\", expected %d \"%s\"\n", actual, pith_error_message(), expected,
                text);
    _fail(file, line);
    abort();
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (fabs(actual - expected) <= tolerance)
        return;
    print_error("%.9g is not within %g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}

static Arena paths;
static char *root;

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    return remove(path);
}

static void remove_scratch(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    arena_free(&paths);
}

const char *scratch_path(const char *format, ...) {
    if (!root) {
        const char *temporary = getenv("TMPDIR");
        root = arena_format(&paths, "%s/pith-test-XXXXXX", temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(root));
        atexit(remove_scratch);
    }
    Path name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name.text, sizeof name.text, format, arguments);
    va_end(arguments);
    char *path = arena_format(&paths, "%s/%s", root, name.text);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    assert_ok(folder_create(path));
    *slash = '/';
    return path;
}
