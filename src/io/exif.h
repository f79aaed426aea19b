/* EXIF's orientation: how a camera was held. */
#ifndef PITH_IO_EXIF_H
#define PITH_IO_EXIF_H

#include "io/image.h"

/* Opens an EXIF block in a JPEG file, with the string's final zero. */
#define EXIF_PREFIX "Exif\0"

/* In place of an orientation that could not be read; exif_make_upright then fails. */
enum { EXIF_LACKED_MEMORY = -1 };

/* The orientation in an EXIF block, with or without its prefix; 0 if it has none or is damaged. */
int exif_orientation(const uint8_t *bytes, size_t size);

/* Replaces the image by its upright form. Orientations outside 2 to 8 change nothing. */
pith_status exif_make_upright(Image *image, int orientation);

#endif
