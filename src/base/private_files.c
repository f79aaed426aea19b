/* No place is compiled in, so a build tree or an installation can be moved as a whole. */
#include "base/private_files.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The program or library that `code` was loaded from, with links resolved. */
static bool file_holding(const void *code, Path *file) {
#ifdef __linux__
    /* dladdr would give the name as it was typed, which a change of folder makes wrong. */
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char line[PATH_MAX + 128];
    bool found = false;
    while (!found && fgets(line, sizeof line, maps)) {
        char *dash;
        const uintptr_t start = strtoumax(line, &dash, 16), end = strtoumax(dash + 1, NULL, 16);
        found = start <= (uintptr_t)code && (uintptr_t)code < end;
    }
    fclose(maps);
    const char *name = found ? strchr(line, '/') : NULL;
    return name && path_format(file, "%.*s", (int)strcspn(name, "\n"), name) == PITH_OK;
#else
    Dl_info info;
    return dladdr(code, &info) && realpath(info.dli_fname, file->text);
#endif
}

/* Whether the private folder lies at `steps` from the file that holds `code`, and has `name`. */
static bool lies_near(const void *code, const char *steps, const char *name, Path *path) {
    Path home;
    if (!file_holding(code, &home))
        return false;
    *strrchr(home.text, '/') = '\0';
    return path_format(path, "%s%s/" PRIVATE_FOLDER "/%s", home.text, steps, name) == PITH_OK &&
           is_file(path->text);
}

/* A program that linked the archive may be anywhere, but the loader knows the shared library. */
static bool lies_near_shared_library(const char *name, Path *path) {
    void *library = dlopen(SHARED_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;
    const bool found = lies_near(dlsym(library, "pith_version"), "", name, path);
    dlclose(library);
    return found;
}

pith_status private_file_find(const char *name, Path *path) {
    const void *own_code = file_holding;
    if (lies_near(own_code, "", name, path) ||
        lies_near(own_code, "/" PROGRAMS_TO_LIBRARIES, name, path) ||
        lies_near_shared_library(name, path))
        return PITH_OK;
    return FAIL(PITH_UNSUPPORTED, "this installation has no " PRIVATE_FOLDER "/%s", name);
}

pith_status private_module_load(const char *name, int scope, const char *symbol,
                                const void **table) {
    Path path;
    TRY(private_file_find(name, &path));
    void *module = dlopen(path.text, RTLD_NOW | scope);
    if (!module)
        return FAIL(PITH_UNSUPPORTED, "%s", dlerror());
    const char *const *version = dlsym(module, symbol);
    if (!version || strcmp(*version, PITH_VERSION) != 0)
        return FAIL(PITH_UNSUPPORTED, "%s is of another version", path.text);
    *table = version;
    return PITH_OK;
}
