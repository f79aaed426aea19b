#include "model/resample.h"

#include <math.h>
#include <string.h>

#include "base/arena.h"
#include "base/numbers.h"
#include "io/resize.h"

/* Writes vector `index` of `count` that span the same line as the `given` ones. PyTorch's two
 * bicubics differ in three ways: the antialiased one has a = -0.5, widens when shrinking, and
 * leaves out what is past an edge; the other has a = -0.75, and repeats the edge. */
static void interpolate(const float *vectors, int given, size_t length, int index, int count,
                        bool antialiased, float *result) {
    const double scale = (double)given / count, centre = scale * (index + 0.5) - 0.5;
    const double a = antialiased ? -0.5 : -0.75, stretch = antialiased ? fmax(scale, 1) : 1;
    int first = (int)ceil(centre - 2 * stretch), last = (int)floor(centre + 2 * stretch);
    if (antialiased) {
        first = MAX(first, 0);
        last = MIN(last, given - 1);
    }
    double total = 0;
    for (int tap = first; tap <= last; tap++)
        total += keys_cubic((tap - centre) / stretch, a);
    memset(result, 0, length * sizeof *result);
    for (int tap = first; tap <= last; tap++) {
        const float weight = (float)(keys_cubic((tap - centre) / stretch, a) / total);
        const float *vector = vectors + (size_t)MIN(MAX(tap, 0), given - 1) * length;
        for (size_t i = 0; i < length; i++)
            result[i] += weight * vector[i];
    }
}

pith_status grid_resample(Grid from, Grid to, int channels, bool antialiased) {
    Arena arena = {0};
    const size_t row_length = (size_t)from.columns * (size_t)channels;
    if (from.rows == to.rows && from.columns == to.columns) {
        memcpy(to.values, from.values, (size_t)from.rows * row_length * sizeof(float));
        return PITH_OK;
    }
    float *row, *result = to.values;
    TRY_NEW(&arena, row, row_length);
    for (int y = 0; y < to.rows; y++) {
        interpolate(from.values, from.rows, row_length, y, to.rows, antialiased, row);
        for (int x = 0; x < to.columns; x++, result += channels)
            interpolate(row, from.columns, (size_t)channels, x, to.columns, antialiased, result);
    }
    arena_free(&arena);
    return PITH_OK;
}
