/* Each path is listed once for each of its folders: as c.png, b/c.png and a/b/c.png. What a cell
 * begins is then one range of the sorted list. */
#include "data/locate.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "io/unicode.h"

typedef struct PathEnd {
    const char *text, *path;
    bool is_all; /* of the path below the folder */
} PathEnd;

static int compare_ends(const void *left, const void *right) {
    const PathEnd *a = left, *b = right;
    const int order = strcasecmp(a->text, b->text);
    return order ? order : strcmp(a->path, b->path);
}

/* NULL after the last. */
static const char *after_slash(const char *text) {
    const char *slash = strchr(text, '/');
    return slash ? slash + 1 : NULL;
}

/* Of the paths from `first` to before `count`. `skipped` bytes of each path name the folder. */
static pith_status index_paths(Locator *locator, const char *const *paths, int first, int count,
                               size_t skipped) {
    size_t ends = 0;
    for (int i = first; i < count; i++)
        for (const char *end = paths[i] + skipped; end; end = after_slash(end))
            ends++;
    TRY_NEW(locator->walk->arena, locator->ends, ends);
    for (int i = first; i < count; i++) {
        const char *all;
        TRY_SET(all, unicode_composed(locator->walk->arena, paths[i] + skipped));
        for (const char *end = all; end; end = after_slash(end))
            locator->ends[locator->count++] = (PathEnd){end, paths[i], end == all};
    }
    qsort(locator->ends, ends, sizeof(PathEnd), compare_ends);
    return PITH_OK;
}

pith_status locator_of_paths(Walk *walk, const char *const *paths, int count, Locator *locator) {
    *locator = (Locator){.walk = walk};
    return index_paths(locator, paths, 0, count, 0);
}

static const char *slash_after(const char *folder) {
    return folder[strlen(folder) - 1] == '/' ? "" : "/";
}

static pith_status index_folder(Locator *locator) {
    Walk *walk = locator->walk;
    const int first = walk->count;
    TRY(walk_start(walk, locator->folder));
    TRY(walk_collect(walk, locator->folder));
    return index_paths(locator, walk->paths, first, walk->count,
                       strlen(locator->folder) + strlen(slash_after(locator->folder)));
}

static int first_not_below(const Locator *locator, const char *name) {
    int low = 0;
    for (int high = locator->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (strcasecmp(locator->ends[middle].text, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* 7 begins 7_left and 7L, but not 71. */
static bool is_break(unsigned char before, unsigned char after) {
    const bool letters = (isalpha(before) || before >= 0x80) && (isalpha(after) || after >= 0x80);
    return !letters && !(isdigit(before) && isdigit(after));
}

/* For text that begins with `name` in some case: 0 for no match, and more for a closer one. */
static int closeness(const char *text, const char *name) {
    const size_t length = strlen(name);
    const char *rest = text + length;
    const int same_case = strncmp(text, name, length) == 0;
    if (!*rest)
        return 6 + same_case;
    if (*rest == '.' && !strpbrk(rest + 1, "./") && !isdigit((unsigned char)rest[1]))
        return 4 + same_case;
    return is_break((unsigned char)rest[-1], (unsigned char)*rest) ? 2 + same_case : 0;
}

static pith_status search(const Locator *locator, const char *name, bool from_top,
                          const char **path) {
    const char *rival = NULL;
    int best = 0;
    for (const PathEnd *end = locator->ends + first_not_below(locator, name);
         end < locator->ends + locator->count && !strncasecmp(end->text, name, strlen(name));
         end++) {
        const int close = from_top && !end->is_all ? 0 : closeness(end->text, name);
        if (close > best) {
            best = close;
            *path = end->path;
            rival = NULL;
        } else if (close && close == best && end->path != *path && !rival) {
            rival = end->path;
        }
    }
    return rival ? FAIL(PITH_BAD_INPUT, "could mean %s or %s", *path, rival) : PITH_OK;
}

static pith_status try_as_path(const Locator *locator, const char *name, const char **path) {
    const bool is_whole = name[0] == '/' || strcmp(locator->folder, ".") == 0;
    Path joined;
    TRY(path_format(&joined, "%s%s%s", is_whole ? "" : locator->folder,
                    is_whole ? "" : slash_after(locator->folder), name));
    if (is_file(joined.text))
        TRY_SET(*path, arena_format(locator->walk->arena, "%s", joined.text));
    return PITH_OK;
}

pith_status locate(Locator *locator, const char *cell, const char **path) {
    Path name;
    *path = NULL;
    TRY_SET(cell, unicode_composed(locator->walk->arena, cell));
    TRY(path_format(&name, "%s", strncmp(cell, "./", 2) == 0 ? cell + 2 : cell));
    for (char *backslash = name.text; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    if (locator->folder)
        TRY(try_as_path(locator, name.text, path));
    if (locator->folder && !*path && !locator->ends)
        TRY(index_folder(locator));
    /* Folders above the locator's may be dropped. Those within it must agree, or a missing
     * benign/1.png would be taken for malignant/1.png. */
    for (const char *end = name.text; !*path && end && *end; end = after_slash(end))
        TRY(search(locator, end, end != name.text, path));
    return PITH_OK;
}
