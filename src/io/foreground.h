/* The part of a scan that is not its empty surround. */
#ifndef PITH_IO_FOREGROUND_H
#define PITH_IO_FOREGROUND_H

#include "io/image.h"

/* The box, in whole pixels, around the large things on a black or white ground. Small ones apart
 * from them, such as a film's markers, are left out. Without such a ground, the whole image. */
Box foreground_box(const Image *image);

#endif
