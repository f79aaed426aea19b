#include "base/rank.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *left, const void *right, void *scores) {
    int i = *(const int *)left, j = *(const int *)right;
    float a = fmaxf(((const float *)scores)[i], -INFINITY);
    float b = fmaxf(((const float *)scores)[j], -INFINITY);
    return a > b ? -1 : a < b ? 1 : i - j;
}

void rank_descending(const float *scores, int count, int *order) {
    for (int i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, (size_t)count, sizeof *order, compare, (void *)scores);
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void sort_ascending(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
}
