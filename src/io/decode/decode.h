/* The decoders of the program `pith-decode`. What they put in `arena` is freed after each file. */
#ifndef PITH_IO_DECODE_DECODE_H
#define PITH_IO_DECODE_DECODE_H

#include "io/decoder.h"

pith_status decode_dicom(Arena *arena, Decoding *decoding);
pith_status decode_tiff(Arena *arena, Decoding *decoding);
pith_status decode_webp(Arena *arena, Decoding *decoding);
pith_status decode_bmp_or_gif(Arena *arena, Decoding *decoding);

#endif
