/* A weight matrix and a filter, each seen as a hypergraph where it lies. */
#include "base/numbers.h"
#include "graph/hypercore.h"
#include "graph/peeling.h"

/* Without a branch: a weight's sign is as good as random. */
static inline int offer(MemberRoom room, int count, int id, double weight) {
    room.ids[count] = id;
    room.weights[count] = weight;
    return count + (weight > 0);
}

static Members row_of_matrix(const void *source, int row, MemberRoom room) {
    const SignedWeights matrix = *(const SignedWeights *)source;
    int count = 0;
    for (int column = 0; column < matrix.columns; column++)
        count = offer(room, count, column, signed_weight(&matrix, row, column));
    return (Members){count, room.ids, room.weights};
}

static Members column_of_matrix(const void *source, int column, const int *living, int rows,
                                MemberRoom room) {
    int count = 0;
    for (int i = 0; i < rows; i++)
        count = offer(room, count, living[i], signed_weight(source, living[i], column));
    return (Members){count, room.ids, room.weights};
}

pith_status hypercores_of_matrix(const SignedWeights *matrix, int least, double *cores) {
    const HypergraphView view = {matrix->rows, matrix->columns, MAX(matrix->rows, matrix->columns),
                                 matrix,       row_of_matrix,   column_of_matrix};
    return peel(&view, least, cores);
}

typedef struct {
    SignedWeights filter;
    int down, across; /* output positions */
    int width;        /* of the input plane */
} Sliding;

static Members inputs_of_output(const void *source, int output, MemberRoom room) {
    const Sliding s = *(const Sliding *)source;
    const int corner = output / s.across * s.width + output % s.across;
    int count = 0;
    for (int y = 0; y < s.filter.rows; y++)
        for (int x = 0; x < s.filter.columns; x++)
            count = offer(room, count, corner + y * s.width + x, signed_weight(&s.filter, y, x));
    return (Members){count, room.ids, room.weights};
}

static Members outputs_of_input(const void *source, int input, const int *living, int outputs,
                                MemberRoom room) {
    const Sliding s = *(const Sliding *)source;
    const int row = input / s.width, column = input % s.width;
    int count = 0;
    for (int y = MAX(row - s.down + 1, 0); y < MIN(s.filter.rows, row + 1); y++)
        for (int x = MAX(column - s.across + 1, 0); x < MIN(s.filter.columns, column + 1); x++)
            count = offer(room, count, (row - y) * s.across + column - x,
                          signed_weight(&s.filter, y, x));
    return (Members){count, room.ids, room.weights};
}

pith_status hypercores_of_filter(const SignedWeights *filter, int down, int across, int least,
                                 double *cores) {
    const Sliding sliding = {*filter, down, across, across + filter->columns - 1};
    const HypergraphView view = {
        down * across,
        (down + filter->rows - 1) * sliding.width,
        filter->rows * filter->columns,
        &sliding,
        inputs_of_output,
        outputs_of_input,
    };
    return peel(&view, least, cores);
}
