#include "report/overlay.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/colour.h"

enum { LEAST_PATCH_PIXELS = 8, UNSEEN = -1 };

/* Blue, so that the periphery of a dark scan is told from its core too. */
static const Colour VEIL = {16, 28, 72};
static const Colour CORE = {255, 190, 0}, FIRST = {255, 64, 64}, TRUTH = {0, 230, 200};

/* One panel's geometry. */
typedef struct {
    int height, width, line_width;
    const PatchMap *map;
    int *row_at, *column_at; /* of the patch at each row and column of pixels, or UNSEEN */
    double *veil;            /* for each patch, how much it is dimmed: 0 for the core alone */
    bool *marked;            /* for each pixel, whether it shows some of the truth */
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

static double weight_of(const PatchMap *map, int patch) {
    return map->coreness ? (double)map->coreness[patch] : map->importance[patch];
}

static void choose_veils(const PatchMap *map, double *veil) {
    int patches = map->rows * map->columns;
    double largest = 0;
    for (int rank = map->core_count; rank < patches; rank++)
        largest = fmax(largest, weight_of(map, map->ranking[rank]));
    for (int rank = map->core_count; rank < patches; rank++) {
        int patch = map->ranking[rank];
        veil[patch] = 0.7 - (largest > 0 ? 0.35 * fmax(weight_of(map, patch) / largest, 0) : 0);
    }
}

/* A pixel is marked if any that it covers is, so that a small lesion survives the scaling. */
static void mark_truth(const Region *truth, const Canvas *canvas) {
    for (int64_t y = 0; y < canvas->height; y++) {
        int64_t row = y * truth->height / canvas->height;
        do {
            for (int64_t x = 0; x < canvas->width; x++) {
                int64_t left = x * truth->width / canvas->width;
                size_t span = (size_t)MAX((x + 1) * truth->width / canvas->width - left, 1);
                canvas->marked[y * canvas->width + x] |=
                    memchr(truth->inside + row * truth->width + left, 1, span) != NULL;
            }
        } while (++row < (y + 1) * truth->height / canvas->height);
    }
}

static bool is_within(const Canvas *canvas, int y, int x) {
    return y >= 0 && y < canvas->height && x >= 0 && x < canvas->width;
}

static int patch_at(const Canvas *canvas, int y, int x) {
    if (!is_within(canvas, y, x))
        return UNSEEN;
    int row = canvas->row_at[y], column = canvas->column_at[x];
    return row == UNSEEN || column == UNSEEN ? UNSEEN : row * canvas->map->columns + column;
}

typedef bool Shape(const Canvas *canvas, int y, int x);

static bool is_core(const Canvas *canvas, int y, int x) {
    int patch = patch_at(canvas, y, x);
    return patch != UNSEEN && canvas->veil[patch] == 0;
}

static bool is_first(const Canvas *canvas, int y, int x) {
    return patch_at(canvas, y, x) == canvas->map->ranking[0];
}

static bool is_truth(const Canvas *canvas, int y, int x) {
    return is_within(canvas, y, x) && canvas->marked[y * canvas->width + x];
}

static inline bool is_edge_of(Shape *shape, const Canvas *canvas, int y, int x) {
    int margin = canvas->line_width;
    return shape(canvas, y, x) &&
           !(shape(canvas, y - margin, x - margin) && shape(canvas, y - margin, x + margin) &&
             shape(canvas, y + margin, x - margin) && shape(canvas, y + margin, x + margin));
}

static void paint_core(const Canvas *canvas, int y, int x, uint8_t *pixel) {
    int patch = patch_at(canvas, y, x);
    if (patch == UNSEEN) {
        uint8_t grey = (uint8_t)(40 + (pixel[0] + 2 * pixel[1] + pixel[2]) / 12);
        tint(pixel, (Colour){grey, grey, grey}, 1);
    } else if (canvas->veil[patch] > 0) {
        tint(pixel, VEIL, canvas->veil[patch]);
    } else if (is_edge_of(is_first, canvas, y, x)) {
        tint(pixel, FIRST, 1);
    } else if (is_edge_of(is_core, canvas, y, x)) {
        tint(pixel, CORE, 1);
    }
}

static void paint_truth(const Canvas *canvas, int y, int x, uint8_t *pixel) {
    if (is_edge_of(is_first, canvas, y, x))
        tint(pixel, FIRST, 1);
    else if (is_truth(canvas, y, x))
        tint(pixel, TRUTH, is_edge_of(is_truth, canvas, y, x) ? 1 : 0.15);
}

static pith_status prepare(Arena *scratch, const Image *image, const Region *truth,
                           Canvas *canvas) {
    const PatchMap *map = canvas->map;
    TRY_NEW(scratch, canvas->row_at, canvas->height);
    TRY_NEW(scratch, canvas->column_at, canvas->width);
    TRY_NEW(scratch, canvas->veil, map->rows * map->columns);
    TRY_NEW(scratch, canvas->marked, canvas->height * canvas->width);
    Box seen = {map->seen.left / image->width, map->seen.top / image->height,
                map->seen.right / image->width, map->seen.bottom / image->height};
    locate_patches(canvas->row_at, canvas->height, seen.top, seen.bottom, map->rows);
    locate_patches(canvas->column_at, canvas->width, seen.left, seen.right, map->columns);
    choose_veils(map, canvas->veil);
    if (truth->inside)
        mark_truth(truth, canvas);
    double patch_pixels = fmin(canvas->height * (seen.bottom - seen.top) / map->rows,
                               canvas->width * (seen.right - seen.left) / map->columns);
    canvas->line_width = patch_pixels >= 12 ? 2 : 1;
    return PITH_OK;
}

static pith_status paint(Arena *scratch, const Image *image, const Region *truth, Canvas *canvas,
                         Image *overlay) {
    size_t row_bytes = image_bytes(1, canvas->width);
    size_t step = image_bytes(1, canvas->width + OVERLAY_GAP);
    uint8_t *scaled;
    TRY_NEW(scratch, scaled, image_bytes(canvas->height, canvas->width));
    const Fit whole = {canvas->height, canvas->width, FILTER_BICUBIC, FIT_SQUASH, .crop_share = 1};
    TRY(image_fit(image, &whole, scaled));
    TRY(prepare(scratch, image, truth, canvas));
    memset(overlay->pixels, 255, image_bytes(overlay->height, overlay->width));
    for (int y = 0; y < canvas->height; y++) {
        uint8_t *row = overlay->pixels + image_bytes(y, overlay->width);
        for (size_t at = 0; at < image_bytes(1, overlay->width); at += step)
            memcpy(row + at, scaled + (size_t)y * row_bytes, row_bytes);
        for (int x = 0; x < canvas->width; x++)
            paint_core(canvas, y, x, row + step + 3 * x);
        for (int x = 0; truth->inside && x < canvas->width; x++)
            paint_truth(canvas, y, x, row + 2 * step + 3 * x);
    }
    return PITH_OK;
}

pith_status overlay_draw(const Image *image, const PatchMap *map, const Region *truth, int side,
                         Image *overlay) {
    double scale = (double)side / MAX(image->height, image->width);
    Canvas canvas = {scaled_side(image->height, scale, map->rows, side),
                     scaled_side(image->width, scale, map->columns, side), .map = map};
    int panels = truth->inside ? 3 : 2;
    TRY(image_create(canvas.height, panels * (canvas.width + OVERLAY_GAP) - OVERLAY_GAP, overlay));
    Arena scratch = {0};
    pith_status status = paint(&scratch, image, truth, &canvas, overlay);
    arena_free(&scratch);
    if (status != PITH_OK)
        image_free(overlay);
    return status;
}
