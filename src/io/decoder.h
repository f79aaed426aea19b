/* What image.c and the file of each format know of each other. */
#ifndef PITH_IO_DECODER_H
#define PITH_IO_DECODER_H

#include "base/file.h"
#include "io/image.h"

typedef struct {
    const char *path;
    MappedFile file;
    Image image;     /* out: as stored. The caller frees it, after a failure too */
    int orientation; /* out: EXIF's; 0 if the file gives none */
} Decoding;

pith_status decode_jpeg(Decoding *decoding);
pith_status decode_png(Decoding *decoding);

/* Fails if the size that a header states is past the limits. */
pith_status decoding_check_size(const Decoding *decoding, uint32_t height, uint32_t width);

/* PITH_BAD_INPUT, for a file that `format`'s library gave up on. */
pith_status decoding_fail(const Decoding *decoding, const char *format, const char *cause);

#endif
