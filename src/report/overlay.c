#include "report/overlay.h"

#include <math.h>

#include "base/arena.h"
#include "base/numbers.h"
#include "report/colour.h"

enum { LEAST_PATCH_PIXELS = 8, UNSEEN = -1 };

/* Blue, so that the periphery of a dark scan is told from its core too. */
static const Colour VEIL = {16, 28, 72};
static const Colour OUTLINE = {255, 190, 0};

typedef struct {
    Image *picture;
    int columns;
    int *row_at, *column_at; /* of the patch at each row and column of pixels, or UNSEEN */
    double *veil;            /* for each patch, how much it is dimmed: 0 for the core alone */
} Canvas;

static int scaled_side(int pixels, double scale, int patches, int side) {
    int least = MIN(side, LEAST_PATCH_PIXELS * patches);
    return (int)fmax(round(pixels * scale), least);
}

/* Along one axis. `from` and `to` are shares of the image's extent. */
static void locate_patches(int *patch_at, int pixels, double from, double to, int patches) {
    for (int i = 0; i < pixels; i++) {
        double patch = ((i + 0.5) / pixels - from) / (to - from) * patches;
        patch_at[i] = patch >= 0 && patch < patches ? (int)patch : UNSEEN;
    }
}

static void choose_veils(const PatchMap *map, double *veil) {
    int patches = map->rows * map->columns;
    double largest = 0;
    for (int patch = 0; map->importance && patch < patches; patch++)
        largest = fmax(largest, map->importance[patch]);
    for (int patch = 0; patch < patches; patch++) {
        double share =
            map->importance && largest > 0 ? fmax(map->importance[patch] / largest, 0) : 0;
        veil[patch] = 0.62 - 0.3 * share;
    }
    for (int i = 0; i < map->core_count; i++)
        veil[map->core[i]] = 0;
}

static int patch_at(const Canvas *canvas, int y, int x) {
    if (y < 0 || y >= canvas->picture->height || x < 0 || x >= canvas->picture->width)
        return UNSEEN;
    int row = canvas->row_at[y], column = canvas->column_at[x];
    return row == UNSEEN || column == UNSEEN ? UNSEEN : row * canvas->columns + column;
}

static bool is_core(const Canvas *canvas, int y, int x) {
    int patch = patch_at(canvas, y, x);
    return patch != UNSEEN && canvas->veil[patch] == 0;
}

/* Neighbouring core patches form one region, with no line between them. */
static bool is_inside_region(const Canvas *canvas, int y, int x, int margin) {
    return is_core(canvas, y - margin, x - margin) && is_core(canvas, y - margin, x + margin) &&
           is_core(canvas, y + margin, x - margin) && is_core(canvas, y + margin, x + margin);
}

static void paint_pixel(const Canvas *canvas, int y, int x, int line_width, uint8_t *pixel) {
    int patch = patch_at(canvas, y, x);
    if (patch == UNSEEN) {
        uint8_t grey = (uint8_t)(40 + (pixel[0] + 2 * pixel[1] + pixel[2]) / 12);
        tint(pixel, (Colour){grey, grey, grey}, 1);
    } else if (canvas->veil[patch] > 0) {
        tint(pixel, VEIL, canvas->veil[patch]);
    } else if (!is_inside_region(canvas, y, x, line_width)) {
        tint(pixel, OUTLINE, 1);
    }
}

static pith_status paint(Arena *scratch, const Image *image, const PatchMap *map, Image *picture) {
    int height = picture->height, width = picture->width;
    TRY(image_fit(image, &(Fit){height, width, FILTER_BICUBIC, FIT_SQUASH, 1}, picture->pixels));
    Canvas canvas = {.picture = picture, .columns = map->columns};
    TRY_NEW(scratch, canvas.row_at, height);
    TRY_NEW(scratch, canvas.column_at, width);
    TRY_NEW(scratch, canvas.veil, map->rows * map->columns);
    Box seen = {map->seen.left / image->width, map->seen.top / image->height,
                map->seen.right / image->width, map->seen.bottom / image->height};
    locate_patches(canvas.row_at, height, seen.top, seen.bottom, map->rows);
    locate_patches(canvas.column_at, width, seen.left, seen.right, map->columns);
    choose_veils(map, canvas.veil);

    double patch_pixels = fmin(height * (seen.bottom - seen.top) / map->rows,
                               width * (seen.right - seen.left) / map->columns);
    int line_width = patch_pixels >= 16 ? 2 : 1;
    uint8_t *pixel = picture->pixels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, pixel += 3)
            paint_pixel(&canvas, y, x, line_width, pixel);
    return PITH_OK;
}

pith_status overlay_draw(const Image *image, const PatchMap *map, int side, Image *overlay) {
    double scale = (double)side / MAX(image->height, image->width);
    TRY(image_create(scaled_side(image->height, scale, map->rows, side),
                     scaled_side(image->width, scale, map->columns, side), overlay));
    Arena scratch = {0};
    pith_status status = paint(&scratch, image, map, overlay);
    arena_free(&scratch);
    if (status != PITH_OK)
        image_free(overlay);
    return status;
}
