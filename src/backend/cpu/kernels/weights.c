/* AdamW, which packs each band of a matrix while its new values are in the cache. */
#include <math.h>

#include "backend/cpu/kernels/kernels.h"
#include "base/threads.h"

enum { BAND_ROWS = 32, PIECE_COLUMNS = 256 };

size_t weights_packed_bytes(const Backend *backend, const Parameter *weight) {
    return packed_weight(weight).bytes;
}

static void pack_band(const Parameter *weight, Range rows) {
    PackedWeight packed = packed_weight(weight);
    Matrix all = {weight->value, TYPE_F32, weight->rows, weight->columns, (size_t)weight->columns};
    uint16_t rounded[BAND_ROWS * PIECE_COLUMNS];
    for (int column = 0; column < all.columns; column += PIECE_COLUMNS) {
        Range columns = {column, MIN(column + PIECE_COLUMNS, all.columns)};
        Matrix piece = matrix_part(all, rows, columns);
        if (weight->packed_type == TYPE_BF16) {
            Matrix narrow = {rounded, TYPE_BF16, piece.rows, piece.columns, PIECE_COLUMNS};
            matrix_convert(piece, narrow);
            piece = narrow;
        }
        pack_columns(piece, packed.forward, column, rows.begin);
        if (weight->backward)
            pack_rows(piece, packed.backward, rows.begin, column);
    }
}

/* Walks one part's bands of rows: every `parts`th, counting on through all parameters. */
typedef struct {
    const Parameter *parameter, *end;
    int band, parts;
    Range rows;
    size_t first, count; /* of the band's elements */
} Bands;

static Bands bands_of(const Parameter *parameters, int count, int part, int parts) {
    return (Bands){parameters, parameters + count, .band = part - parts, .parts = parts};
}

static bool next_band(Bands *bands) {
    bands->band += bands->parts;
    for (; bands->parameter < bands->end; bands->parameter++) {
        int rows = bands->parameter->rows, row = bands->band * BAND_ROWS;
        if (row < rows) {
            bands->rows = (Range){row, MIN(row + BAND_ROWS, rows)};
            bands->first = (size_t)row * (size_t)bands->parameter->columns;
            bands->count = (size_t)range_size(bands->rows) * (size_t)bands->parameter->columns;
            return true;
        }
        bands->band -= CEIL_DIV(rows, BAND_ROWS);
    }
    return false;
}

void weights_pack(Backend *backend, const Parameter *parameters, int count) {
    int parts = cpu_of(backend)->parts;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++)
        for (Bands bands = bands_of(parameters, count, part, parts); next_band(&bands);)
            if (bands.parameter->is_matrix)
                pack_band(bands.parameter, bands.rows);
}

static float sum_of_squares(const float *values, int count) {
    Vec sum = vec_splat(0);
    for (int i = 0; i < count; i += LANES) {
        Vec value = vec_get_some(values, TYPE_F32, (size_t)i, count - i);
        sum += value * value;
    }
    return vec_sum(sum);
}

static float gradient_norm(const Parameter *parameters, int count, int parts) {
    double squares[MAX_THREADS], total = 0;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++) {
        double sum = 0;
        for (Bands bands = bands_of(parameters, count, part, parts); next_band(&bands);)
            if (bands.parameter->grad)
                sum += sum_of_squares(bands.parameter->grad + bands.first, (int)bands.count);
        squares[part] = sum;
    }
    for (int part = 0; part < parts; part++)
        total += squares[part];
    return (float)sqrt(total);
}

static void update_band_by_sgd(const Bands *band, AdamwStep step, float clipping) {
    const Parameter parameter = *band->parameter;
    const float rate = step.rate * parameter.rate_scale;
    const float decay = parameter.decays ? step.weight_decay : 0;
    const size_t end = band->first + band->count;
    for (size_t i = band->first; i < end; i += LANES) {
        int left = (int)(end - i);
        Vec value = vec_get_some(parameter.value, TYPE_F32, i, left);
        Vec moment = vec_get_some(parameter.first_moment, TYPE_F32, i, left) * step.beta1 +
                     vec_get_some(parameter.grad, TYPE_F32, i, left) * clipping + value * decay;
        /* A dead unit's momentum would sink into the slow denormals, and stay there. */
        moment = (Vec)((Bits)moment & ~(Bits)(vec_abs(moment) < 1e-30F));
        vec_set_some(parameter.first_moment, TYPE_F32, i, left, moment);
        vec_set_some(parameter.value, TYPE_F32, i, left, value - rate * moment);
    }
}

static void update_band(const Bands *band, AdamwStep step, float clipping) {
    const Parameter parameter = *band->parameter;
    const double rate = (double)step.rate * parameter.rate_scale;
    const float kept = (float)(1 - (parameter.decays ? rate * step.weight_decay : 0));
    const float stride = (float)(rate / (1 - pow(step.beta1, (double)step.step)));
    const float unbias = (float)(1 / sqrt(1 - pow(step.beta2, (double)step.step)));
    const size_t end = band->first + band->count;
    for (size_t i = band->first; i < end; i += LANES) {
        int left = (int)(end - i);
        Vec grad = vec_get_some(parameter.grad, TYPE_F32, i, left) * clipping;
        Vec first = vec_get_some(parameter.first_moment, TYPE_F32, i, left);
        Vec second = vec_get_some(parameter.second_moment, TYPE_F32, i, left);
        Vec value = vec_get_some(parameter.value, TYPE_F32, i, left);
        first = first * step.beta1 + grad * (1 - step.beta1);
        second = second * step.beta2 + grad * grad * (1 - step.beta2);
        value = value * kept - stride * first / (vec_sqrt(second) * unbias + step.epsilon);
        vec_set_some(parameter.first_moment, TYPE_F32, i, left, first);
        vec_set_some(parameter.second_moment, TYPE_F32, i, left, second);
        vec_set_some(parameter.value, TYPE_F32, i, left, value);
    }
}

void weights_adamw(Backend *backend, const Parameter *parameters, int count, const AdamwStep *step,
                   float *norm) {
    int parts = cpu_of(backend)->parts;
    *norm = gradient_norm(parameters, count, parts);
    const bool finite = isfinite(*norm);
    const float clipping = step->clip > 0 ? fminf(1, step->clip / (*norm + 1e-6F)) : 1;
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; part++)
        for (Bands bands = bands_of(parameters, count, part, parts); next_band(&bands);) {
            if (!bands.parameter->grad)
                continue;
            if (finite)
                (step->sgd ? update_band_by_sgd : update_band)(&bands, *step, clipping);
            memset(bands.parameter->grad + bands.first, 0, bands.count * sizeof(float));
            if (bands.parameter->is_matrix)
                pack_band(bands.parameter, bands.rows);
        }
}
