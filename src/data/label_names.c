/* The names of classes whose labels are bytes. */
#include <string.h>

#include "data/source.h"
#include "io/text.h"

enum { MAX_CLASSES = 256 };

char *trim_blanks(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && strchr(" \t", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static pith_status parse_names(const char *path, char *text, Listing *listing) {
    for (char *line; (line = strsep(&text, "\r\n"));) {
        const char *name = trim_blanks(line);
        if (!*name)
            continue;
        for (int label = 0; label < listing->classes; label++)
            if (strcmp(name, listing->class_names[label]) == 0)
                return FAIL(PITH_BAD_INPUT, "%s: '%s' is there twice; name each class once", path,
                            name);
        if (listing->classes == MAX_CLASSES)
            return FAIL(PITH_BAD_INPUT, "%s: more than %d names; give one line for each label",
                        path, MAX_CLASSES);
        listing->class_names[listing->classes++] = name;
    }
    return PITH_OK;
}

static pith_status read_names(Arena *arena, const char *path, MappedFile file, Listing *listing) {
    Text text;
    char *copy;
    TRY(text_of_file(path, file, &text));
    if (memchr(text.begin, 0, text_size(text)))
        return FAIL(PITH_BAD_INPUT, "%s: not plain text; save it as UTF-8", path);
    TRY_SET(copy, arena_format(arena, "%.*s", (int)text_size(text), text.begin));
    return parse_names(path, copy, listing);
}

pith_status listing_name_classes(Arena *arena, const char *folder, const char *file, int needed,
                                 Listing *listing) {
    Path path;
    TRY(path_format(&path, "%s/%s", folder, file));
    TRY_NEW(arena, listing->class_names, MAX_CLASSES);
    if (!is_file(path.text)) {
        for (; listing->classes < needed; listing->classes++)
            TRY_SET(listing->class_names[listing->classes],
                    arena_format(arena, "%d", listing->classes));
        return PITH_OK;
    }
    MappedFile names;
    TRY(file_map(path.text, &names));
    const pith_status status = read_names(arena, path.text, names, listing);
    file_unmap(&names);
    TRY(status);
    if (listing->classes < needed)
        return FAIL(PITH_BAD_INPUT, "%s: no name for label %d; give one line for each, from 0",
                    path.text, listing->classes);
    return PITH_OK;
}
