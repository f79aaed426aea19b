/* The names of classes whose labels are bytes. */
#include <string.h>

#include "base/file.h"
#include "data/source.h"

enum { MAX_CLASSES = 256 };

char *trim_blanks(char *text) {
    text += strspn(text, " \t");
    for (size_t end = strlen(text); end > 0 && strchr(" \t", text[end - 1]); end--)
        text[end - 1] = '\0';
    return text;
}

static pith_status parse_names(const char *path, char *text, Listing *listing) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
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

static pith_status read_names(Arena *arena, const char *path, Listing *listing) {
    MappedFile file;
    TRY(file_map(path, &file));
    bool is_text = !file.size || !memchr(file.bytes, 0, file.size);
    char *text = arena_allocate(arena, file.size + 1, 1);
    if (text && file.size)
        memcpy(text, file.bytes, file.size);
    file_unmap(&file);
    if (!is_text)
        return FAIL(PITH_BAD_INPUT, "%s: not plain text; save it as UTF-8", path);
    return text ? parse_names(path, text, listing) : PITH_NO_MEMORY;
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
    TRY(read_names(arena, path.text, listing));
    if (listing->classes < needed)
        return FAIL(PITH_BAD_INPUT, "%s: no name for label %d; give one line for each, from 0",
                    path.text, listing->classes);
    return PITH_OK;
}
