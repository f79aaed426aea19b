/* Student's t distribution. */
#ifndef PITH_TRAIN_STUDENT_H
#define PITH_TRAIN_STUDENT_H

/* The value that t exceeds with probability `tail`, below one half. NaN without a degree of
 * freedom. */
double student_quantile(double tail, int freedom);

#endif
