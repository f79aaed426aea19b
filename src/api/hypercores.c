#include <math.h>

#include "graph/hypercore.h"

pith_status pith_hypercores(const pith_hypergraph *graph, int least, double *cores) {
    return hypercores_of_incidences(graph, least, cores, &(Repeats){0});
}

pith_status pith_matrix_hypercores(const pith_weight_matrix *matrix, int least, double *cores) {
    if (matrix->rows < 0 || matrix->columns < 0)
        return FAIL(PITH_BAD_OPTION, "a matrix's sizes cannot be negative");
    const size_t columns = (size_t)matrix->columns;
    for (size_t i = 0; i < (size_t)matrix->rows * columns; i++)
        if (!isfinite(matrix->values[i]))
            return FAIL(PITH_BAD_INPUT, "row %zu, column %zu: the weight is %g; give a finite one",
                        i / columns, i % columns, matrix->values[i]);
    const SignedWeights weights = {matrix->values, matrix->rows, matrix->columns,
                                   matrix->negative ? -1 : 1, matrix->unweighted};
    return hypercores_of_matrix(&weights, least, cores);
}
