/* Works on a coarse grid of mean grey levels, so the cost does not grow with the image, and noise
 * and thin lines fade. */
#include "io/foreground.h"

#include <stdlib.h>

#include "base/numbers.h"

enum {
    GRID = 96,     /* cells a side, at most */
    PROBES = 3,    /* pixels a side that stand for a cell */
    NEAR_END = 48, /* a ground is within this many grey levels of black or white */
    CONTRAST = 12, /* from the ground, of what lies on it */
    MINOR = 8,     /* a thing this many times smaller than the largest is left out */
    MARGIN = 2,    /* cells, for a faint edge such as the skin of a breast */
};

typedef struct {
    int rows, columns;
    uint8_t grey[GRID][GRID];
    bool open[GRID][GRID]; /* stands out, and is in no blob yet */
} Grid;

/* Cells that touch. `right` and `bottom` are past its end. */
typedef struct {
    int cells, left, top, right, bottom;
} Blob;

static size_t probe_at(int probe, int cells, int pixels) {
    return (size_t)((2 * (int64_t)probe + 1) * pixels / (2 * PROBES * cells));
}

static void measure(const Image *image, Grid *grid) {
    size_t offsets[GRID * PROBES];
    for (int x = 0; x < grid->columns * PROBES; x++)
        offsets[x] = 3 * probe_at(x, grid->columns, image->width);
    for (int row = 0; row < grid->rows; row++) {
        int sums[GRID] = {0};
        for (int y = row * PROBES; y < (row + 1) * PROBES; y++) {
            const uint8_t *line = image->pixels + probe_at(y, grid->rows, image->height) *
                                                      image_bytes(1, image->width);
            for (int x = 0; x < grid->columns * PROBES; x++)
                sums[x / PROBES] += line[offsets[x]] + line[offsets[x] + 1] + line[offsets[x] + 2];
        }
        for (int column = 0; column < grid->columns; column++)
            grid->grey[row][column] = (uint8_t)(sums[column] / (3 * PROBES * PROBES));
    }
}

static int median_of_border(const Grid *grid) {
    int counts[256] = {0};
    for (int row = 0; row < grid->rows; row++) {
        counts[grid->grey[row][0]]++;
        counts[grid->grey[row][grid->columns - 1]]++;
    }
    for (int column = 0; column < grid->columns; column++) {
        counts[grid->grey[0][column]]++;
        counts[grid->grey[grid->rows - 1][column]]++;
    }
    int level = 0;
    for (int below = counts[0]; below < grid->rows + grid->columns;)
        below += counts[++level];
    return level;
}

static void mark(Grid *grid, int ground) {
    const int towards = ground <= NEAR_END ? 1 : -1;
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++)
            grid->open[row][column] = (grid->grey[row][column] - ground) * towards > CONTRAST;
}

static Blob unite(Blob a, Blob b) {
    return (Blob){a.cells + b.cells, MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                  MAX(a.bottom, b.bottom)};
}

static const Blob NO_BLOB = {0, GRID, GRID, 0, 0};

static Blob flood(Grid *grid, int row, int column) {
    static const int STEPS[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
    uint8_t waiting[GRID * GRID][2];
    Blob blob = NO_BLOB;
    waiting[0][0] = (uint8_t)row;
    waiting[0][1] = (uint8_t)column;
    grid->open[row][column] = false;
    for (int count = 1; count-- > 0;) {
        row = waiting[count][0];
        column = waiting[count][1];
        blob = unite(blob, (Blob){1, column, row, column + 1, row + 1});
        for (int i = 0; i < 4; i++) {
            const int y = row + STEPS[i][0], x = column + STEPS[i][1];
            if (y < 0 || y >= grid->rows || x < 0 || x >= grid->columns || !grid->open[y][x])
                continue;
            grid->open[y][x] = false;
            waiting[count][0] = (uint8_t)y;
            waiting[count++][1] = (uint8_t)x;
        }
    }
    return blob;
}

/* Unites the blobs of at least `least` cells, and gives the size of the largest. */
static int unite_blobs(Grid *grid, int ground, int least, Blob *all) {
    int largest = 0;
    *all = NO_BLOB;
    mark(grid, ground);
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++) {
            if (!grid->open[row][column])
                continue;
            const Blob blob = flood(grid, row, column);
            largest = MAX(largest, blob.cells);
            if (blob.cells >= least)
                *all = unite(*all, blob);
        }
    return largest;
}

static int edge_at(int cell, int cells, int pixels) {
    return MIN(MAX(cell, 0), cells) * pixels / cells;
}

Box foreground_box(const Image *image) {
    const int height = image->height, width = image->width;
    Grid grid = {.rows = MIN(height, GRID), .columns = MIN(width, GRID)};
    measure(image, &grid);
    const int ground = median_of_border(&grid);
    Blob all;
    const int largest = unite_blobs(&grid, ground, 1, &all);
    if ((ground > NEAR_END && ground < 255 - NEAR_END) || 100 * largest < grid.rows * grid.columns)
        return image_box(image);
    unite_blobs(&grid, ground, CEIL_DIV(largest, MINOR), &all);
    return (Box){edge_at(all.left - MARGIN, grid.columns, width),
                 edge_at(all.top - MARGIN, grid.rows, height),
                 edge_at(all.right + MARGIN, grid.columns, width),
                 edge_at(all.bottom + MARGIN, grid.rows, height)};
}
