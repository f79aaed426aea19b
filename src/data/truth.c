/* Each mask or row looks for its image, as a row of a label table does. One whose image is not
 * among those given is passed over. */
#include "data/truth.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "data/label_columns.h"
#include "data/locate.h"

#define FILE_COLUMNS FILE_COLUMN_NAMES "|name|id"

/* Stands for the extension of an image and of its mask, which often differ. */
#define ANY_EXTENSION ".*"

enum { CIRCLE_X, CIRCLE_Y, CIRCLE_RADIUS, CIRCLE_NUMBERS };
static const char *const CIRCLE_COLUMNS[CIRCLE_NUMBERS] = {
    "x|cx|centre x|center x|x centre|x center",
    "y|cy|centre y|center y|y centre|y center",
    "radius|r",
};

static pith_status no_memory(const Truth *truth) {
    return FAIL_NO_MEMORY_FOR(truth->path);
}

/* The dots of a DICOM file's 1.2.840.7 begin no extension. */
static int without_extension(const char *path) {
    const char *dot = strrchr(path, '.');
    bool has_one = dot && isalpha((unsigned char)dot[1]) && !strchr(dot, '/');
    return (int)(has_one ? (size_t)(dot - path) : strlen(path));
}

/* The image's whole path, since the folders above it tell benign/1.png from malignant/1.png. */
static pith_status key_of(const Truth *truth, const char *file, Path *key) {
    Path here = {""};
    if (file[0] != '/' && !getcwd(here.text, sizeof here.text))
        return fail_errno(".", "find the current folder");
    file += strncmp(file, "./", 2) == 0 ? 2 : 0;
    return path_format(key, "%s%s%.*s%s", here.text, file[0] == '/' ? "" : "/",
                       truth->is_table ? (int)strlen(file) : without_extension(file), file,
                       truth->is_table ? "" : ANY_EXTENSION);
}

static pith_status list_images(Walk *walk, Samples images, Truth *truth, Locator *locator) {
    const char **keys;
    int count = 0;
    TRY_NEW(walk->arena, keys, images.count);
    for (int i = 0; i < images.count; i++) {
        Path key;
        TRY(key_of(truth, images.items[i].path, &key));
        if (json_object_get(truth->marks, key.text))
            continue;
        if (json_object_set_new_nocheck(truth->marks, key.text, json_array()) != 0)
            return no_memory(truth);
        TRY_SET(keys[count++], arena_format(walk->arena, "%s", key.text));
    }
    return locator_of_paths(walk, keys, count, locator);
}

/* The list of the image that `name` means, or NULL. */
static pith_status marks_for(const Truth *truth, Locator *locator, const char *name,
                             json_t **marks) {
    const char *key;
    pith_status status = locate(locator, name, &key);
    if (status == PITH_BAD_INPUT)
        return FAIL(status, "%s: \"%s\" %s; put the image's folder before its name", truth->path,
                    name, pith_error_message());
    *marks = key ? json_object_get(truth->marks, key) : NULL;
    return status;
}

static pith_status add_circle(const Table *table, const TableRow *row, const int *columns,
                              Truth *truth, json_t *marks) {
    double numbers[CIRCLE_NUMBERS];
    for (int i = 0; i < CIRCLE_NUMBERS; i++)
        TRY(table_number(table, row, columns[i], &numbers[i]));
    json_t *circle = json_pack("[fffi]", numbers[CIRCLE_X], numbers[CIRCLE_Y],
                               numbers[CIRCLE_RADIUS], row->line);
    return json_array_append_new(marks, circle) == 0 ? PITH_OK : no_memory(truth);
}

/* Whether there are numbers, and none is above 1. */
static bool holds_fractions(const Table *table, const int *columns) {
    bool found = false;
    for (const TableRow *row = table->rows; row < table->rows + table->count; row++)
        for (int i = 0; i < CIRCLE_NUMBERS; i++) {
            double number;
            if (!table_is_number(table, table_cell(row, columns[i]), &number))
                continue;
            if (number > 1)
                return false;
            found = true;
        }
    return found;
}

static pith_status read_circles(Arena *arena, Locator *locator, Truth *truth) {
    Table table;
    TRY(table_read(arena, truth->path, (TableDialect){0}, &table));
    table_take_header(&table, CIRCLE_COLUMNS[CIRCLE_RADIUS]);
    int file = table_column(&table, FILE_COLUMNS), columns[CIRCLE_NUMBERS];
    for (int i = 0; i < CIRCLE_NUMBERS; i++)
        if ((columns[i] = table_column(&table, CIRCLE_COLUMNS[i])) < 0 || file < 0)
            return FAIL(PITH_BAD_INPUT,
                        "%s: no column \"%.*s\"; a table of circles has file, x, y and radius",
                        truth->path, file < 0 ? 4 : (int)strcspn(CIRCLE_COLUMNS[i], "|"),
                        file < 0 ? FILE_COLUMNS : CIRCLE_COLUMNS[i]);
    if (holds_fractions(&table, columns))
        return FAIL(PITH_BAD_INPUT,
                    "%s: no x, y or radius is above 1; they must be pixels, not fractions of the "
                    "image, so multiply them by its size",
                    truth->path);
    for (const TableRow *row = table.rows; row < table.rows + table.count; row++) {
        if (!*table_cell(row, columns[CIRCLE_X]) && !*table_cell(row, columns[CIRCLE_Y]))
            continue; /* an image without a finding */
        json_t *marks;
        TRY(marks_for(truth, locator, table_cell(row, file), &marks));
        if (marks)
            TRY(add_circle(&table, row, columns, truth, marks));
    }
    return PITH_OK;
}

/* Takes the files that are named x_mask or, if `named` is not set, those that are named as their
 * image is. Those serve only in a folder without the first kind, where they may be the images. */
static pith_status match_masks(const Walk *walk, Locator *locator, bool named, Truth *truth,
                               int *matched) {
    for (int i = 0; i < walk->count; i++) {
        const char *path = walk->paths[i], *below = path + strlen(truth->path);
        below += strspn(below, "/");
        const char *slash = strrchr(below, '/'), *name = slash ? slash + 1 : below;
        int stem = (int)mask_stem_length(name);
        if (named != (stem > 0))
            continue;
        Path wanted, own;
        json_t *marks;
        TRY(path_format(&wanted, "%.*s" ANY_EXTENSION,
                        named ? (int)(name - below) + stem : without_extension(below), below));
        TRY(marks_for(truth, locator, wanted.text, &marks));
        TRY(key_of(truth, path, &own));
        if (!marks || json_object_get(truth->marks, own.text) == marks)
            continue;
        if (json_array_append_new(marks, json_string_nocheck(path)) != 0)
            return no_memory(truth);
        ++*matched;
    }
    return PITH_OK;
}

static pith_status find_masks(Walk *walk, Locator *locator, Truth *truth) {
    int matched = 0;
    TRY(walk_start(walk, truth->path));
    TRY(walk_collect(walk, truth->path));
    TRY(match_masks(walk, locator, true, truth, &matched));
    return matched ? PITH_OK : match_masks(walk, locator, false, truth, &matched);
}

static pith_status find_marks(Walk *walk, Samples images, Truth *truth) {
    Locator locator;
    TRY(list_images(walk, images, truth, &locator));
    TRY(truth->is_table ? read_circles(walk->arena, &locator, truth)
                        : find_masks(walk, &locator, truth));
    const char *key;
    const json_t *marks;
    json_object_foreach(truth->marks, key, marks) {
        if (json_array_size(marks) > 0)
            return PITH_OK;
    }
    return FAIL(PITH_BAD_INPUT, "%s: nothing in it belongs to these images; %s", truth->path,
                truth->is_table ? "name them in its column of files"
                                : "name the mask of a/x.jpg a/x.png, x.png or x_mask.png");
}

pith_status truth_open(const char *path, Samples images, const pith_monitor *monitor,
                       Truth *truth) {
    *truth = (Truth){path, !is_folder(path), json_object()};
    if (!truth->marks)
        return no_memory(truth);
    Arena scratch = {0};
    Walk walk = {.arena = &scratch, .monitor = monitor, .keeps_masks = true};
    pith_status status = find_marks(&walk, images, truth);
    walk_end(&walk);
    arena_free(&scratch);
    return status;
}

void truth_close(Truth *truth) {
    json_decref(truth->marks);
    *truth = (Truth){0};
}

static pith_status draw_circle(Arena *arena, const Truth *truth, json_t *mark, const Image *image,
                               Region *region) {
    Circle circle;
    int line;
    json_unpack(mark, "[fffi]", &circle.x, &circle.y, &circle.radius, &line);
    if (circle.x < 0 || circle.x > image->width || circle.y < 0 || circle.y > image->height ||
        circle.radius < 0)
        return FAIL(PITH_BAD_INPUT,
                    "%s, line %d: no such circle in an image of %d x %d; give pixels from its top "
                    "left corner",
                    truth->path, line, image->width, image->height);
    return region_add_circle(arena, circle, image, region);
}

pith_status truth_region(Arena *arena, const Truth *truth, const char *file, const Image *image,
                         Region *region) {
    *region = (Region){0};
    if (!truth->marks)
        return PITH_OK;
    Path key;
    TRY(key_of(truth, file, &key));
    size_t i;
    json_t *mark;
    json_array_foreach(json_object_get(truth->marks, key.text), i, mark) {
        TRY(truth->is_table ? draw_circle(arena, truth, mark, image, region)
                            : region_add_mask(arena, json_string_value(mark), image, region));
    }
    return PITH_OK;
}
