/* AdamW and SGD, which pack each band of a matrix while its new values are in the cache. */
#include <math.h>

#include "backend/cpu/kernels/kernels.h"
#include "base/threads.h"

enum { BAND_ROWS = 32, PIECE_COLUMNS = 256 };

size_t weights_packed_bytes(const Backend *backend, const Parameter *weight) {
    return packed_weight(weight).bytes;
}

static void pack_band(const Parameter *weight, Range rows) {
    PackedWeight packed = packed_weight(weight);
    const Matrix all = values_of(weight);
    for (int row = rows.begin; weight->quantised && row < rows.end; row += LANES)
        quantise_weights(matrix_rows(all, (Range){row, MIN(row + LANES, rows.end)}), packed.forward,
                         packed.scales, row);
    if (weight->quantised && !keeps_backward(weight))
        return;
    _Alignas(LINE) uint16_t rounded[BAND_ROWS * PIECE_COLUMNS];
    for (int column = 0; column < all.columns; column += PIECE_COLUMNS) {
        Range columns = {column, MIN(column + PIECE_COLUMNS, all.columns)};
        Matrix piece = matrix_part(all, rows, columns);
        if (weight->packed_type == TYPE_BF16) {
            Matrix narrow = {rounded, TYPE_BF16, piece.rows, piece.columns, PIECE_COLUMNS};
            matrix_convert(piece, narrow);
            piece = narrow;
        }
        if (!weight->quantised)
            pack_columns(piece, packed.forward, column, rows.begin);
        if (keeps_backward(weight))
            pack_rows(piece, packed.backward, rows.begin, column);
    }
}

typedef struct {
    const Parameter *parameters;
    int count, parts;
    const OptimiserStep *step;
    double *squares; /* of each part's gradients */
    float norm;
} Update;

/* Walks one part's bands of rows: every `parts`th, counting on through all parameters. */
typedef struct {
    const Parameter *parameter, *end;
    int band, parts;
    Range rows;
    size_t first, count; /* of the band's elements */
} Bands;

static Bands bands_of(const Update *update, int part) {
    return (Bands){update->parameters, update->parameters + update->count,
                   .band = part - update->parts, .parts = update->parts};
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

static void pack_part(const void *update, int part, int thread) {
    for (Bands bands = bands_of(update, part); next_band(&bands);)
        if (bands.parameter->is_matrix)
            pack_band(bands.parameter, bands.rows);
}

void weights_pack(Backend *backend, const Parameter *parameters, int count) {
    int parts = cpu_of(backend)->parts;
    crew_for(parts, parts, pack_part, &(Update){parameters, count, .parts = parts});
}

static float sum_of_squares(const float *values, int count) {
    Vec sum = vec_splat(0);
    for (int i = 0; i < count; i += LANES) {
        Vec value = vec_get_some(values, TYPE_F32, (size_t)i, count - i);
        sum += value * value;
    }
    return vec_sum(sum);
}

static void square_part(const void *context, int part, int thread) {
    const Update *update = context;
    double sum = 0;
    for (Bands bands = bands_of(update, part); next_band(&bands);)
        if (bands.parameter->grad)
            sum += sum_of_squares(bands.parameter->grad + bands.first, (int)bands.count);
    update->squares[part] = sum;
}

/* A dead unit's moments would sink into the slow denormals, and stay there. */
INLINE Vec zero_if_tiny(Vec moment) {
    return (Vec)((Bits)moment & ~(Bits)(vec_abs(moment) < 1e-30F));
}

/* Leaves zeros, while the line is at hand. */
INLINE Vec take_gradient(const Parameter *parameter, size_t index, int left) {
    const Vec grad = vec_get_some(parameter->grad, TYPE_F32, index, left);
    vec_set_some(parameter->grad, TYPE_F32, index, left, vec_splat(0));
    return grad;
}

static void update_band_by_sgd(const Bands *band, OptimiserStep step, float clipping) {
    const Parameter parameter = *band->parameter;
    const float rate = step.rate * parameter.rate_scale;
    const float decay = parameter.decays ? step.weight_decay : 0;
    const size_t end = band->first + band->count;
    for (size_t i = band->first; i < end; i += LANES) {
        int left = (int)(end - i);
        Vec value = vec_get_some(parameter.value, TYPE_F32, i, left);
        Vec moment = vec_get_some(parameter.first_moment, TYPE_F32, i, left) * step.beta1 +
                     take_gradient(&parameter, i, left) * clipping + value * decay;
        vec_set_some(parameter.first_moment, TYPE_F32, i, left, zero_if_tiny(moment));
        vec_set_some(parameter.value, TYPE_F32, i, left, value - rate * moment);
    }
}

static void update_band(const Bands *band, OptimiserStep step, float clipping) {
    const Parameter parameter = *band->parameter;
    const double rate = (double)step.rate * parameter.rate_scale;
    const float kept = (float)(1 - (parameter.decays ? rate * step.weight_decay : 0));
    const float stride = (float)(rate / (1 - pow(step.beta1, (double)step.step)));
    const float unbias = (float)(1 / sqrt(1 - pow(step.beta2, (double)step.step)));
    const size_t end = band->first + band->count;
    for (size_t i = band->first; i < end; i += LANES) {
        int left = (int)(end - i);
        Vec grad = take_gradient(&parameter, i, left) * clipping;
        Vec first = vec_get_some(parameter.first_moment, TYPE_F32, i, left);
        Vec second = vec_get_some(parameter.second_moment, TYPE_F32, i, left);
        Vec value = vec_get_some(parameter.value, TYPE_F32, i, left);
        first = first * step.beta1 + grad * (1 - step.beta1);
        second = second * step.beta2 + grad * grad * (1 - step.beta2);
        value = value * kept - stride * first / (vec_sqrt(second) * unbias + step.epsilon);
        vec_set_some(parameter.first_moment, TYPE_F32, i, left, zero_if_tiny(first));
        vec_set_some(parameter.second_moment, TYPE_F32, i, left, zero_if_tiny(second));
        vec_set_some(parameter.value, TYPE_F32, i, left, value);
    }
}

static void update_part(const void *context, int part, int thread) {
    const Update *update = context;
    const OptimiserStep *step = update->step;
    const float clipping = step->clip > 0 ? fminf(1, step->clip / (update->norm + 1e-6F)) : 1;
    for (Bands bands = bands_of(update, part); next_band(&bands);) {
        if (!bands.parameter->grad)
            continue;
        if (isfinite(update->norm))
            (step->sgd ? update_band_by_sgd : update_band)(&bands, *step, clipping);
        else
            memset(bands.parameter->grad + bands.first, 0, bands.count * sizeof(float));
        if (bands.parameter->is_matrix)
            pack_band(bands.parameter, bands.rows);
    }
}

void weights_optimise(Backend *backend, const Parameter *parameters, int count,
                      const OptimiserStep *step, float *norm) {
    double squares[MAX_THREADS], total = 0;
    Update update = {parameters, count, cpu_of(backend)->parts, step, .squares = squares};
    crew_for(update.parts, update.parts, square_part, &update);
    for (int part = 0; part < update.parts; part++)
        total += squares[part];
    *norm = update.norm = (float)sqrt(total);
    crew_for(update.parts, update.parts, update_part, &update);
}
