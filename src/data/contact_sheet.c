#include "data/contact_sheet.h"

#include <string.h>

#include "base/numbers.h"

enum {
    MOST_WIDTH = 1900,
    MOST_HEIGHT = 4600,
    MOST_COLUMNS = 16,
    GAP = 4,
    GAP_GREY = 128, /* shows the edges of black and of white images */
};

/* Samples are in the order of their hashes, so a class's first ones are a fair draw. */
static pith_status draw_row(const Samples *samples, const LoadOptions *options, int label,
                            uint8_t *tiles, Image *sheet) {
    const int height = options->fit.height, width = options->fit.width;
    int chosen[MOST_COLUMNS], count = 0;
    for (int i = 0; i < samples->count && count < sheet->width / (width + GAP); i++)
        if (samples->items[i].label == label)
            chosen[count++] = i;
    TRY(load_samples(options, samples->items, chosen, count, tiles));
    for (int column = 0; column < count; column++)
        for (int y = 0; y < height; y++)
            memcpy(sheet->pixels + image_bytes(GAP + label * (height + GAP) + y, sheet->width) +
                       image_bytes(1, GAP + column * (width + GAP)),
                   tiles + image_bytes(column * height + y, width), image_bytes(1, width));
    return PITH_OK;
}

pith_status contact_sheet_draw(const Dataset *dataset, const LoadOptions *options, Image *sheet,
                               int *rows) {
    const int height = options->fit.height + GAP, width = options->fit.width + GAP;
    const int columns = MIN(MAX(MOST_WIDTH / width, 1), MOST_COLUMNS);
    *rows = MIN(MAX(MOST_HEIGHT / height, 1), dataset->classes);
    TRY(image_create(*rows * height + GAP, columns * width + GAP, sheet));
    memset(sheet->pixels, GAP_GREY, image_bytes(sheet->height, sheet->width));
    Image tiles;
    pith_status status = image_create(columns * height, width, &tiles);
    for (int label = 0; status == PITH_OK && label < *rows; label++)
        status = draw_row(&dataset->parts[PART_TRAIN], options, label, tiles.pixels, sheet);
    image_free(&tiles);
    return status;
}
