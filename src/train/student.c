#include "train/student.h"

#include <math.h>

/* The probability that |t| is below sqrt(freedom) * tan(angle): Abramowitz and Stegun, 26.7.3-4. */
static double within(double angle, int freedom) {
    double term = freedom % 2 ? cos(angle) : 1, sum = 0, squared = cos(angle) * cos(angle);
    for (int power = freedom % 2; power <= freedom - 2; power += 2) {
        sum += term;
        term *= squared * (power + 1) / (power + 2);
    }
    return freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_quantile(double tail, int freedom) {
    if (freedom < 1)
        return NAN;
    double low = 0, high = M_PI_2;
    for (int halving = 0; halving < 50; halving++) {
        double middle = (low + high) / 2;
        *(within(middle, freedom) < 1 - 2 * tail ? &low : &high) = middle;
    }
    return sqrt(freedom) * tan(low);
}
