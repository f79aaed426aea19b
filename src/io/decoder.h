/* What formats.c and the file of each format know of each other. */
#ifndef PITH_IO_DECODER_H
#define PITH_IO_DECODER_H

#include "base/file.h"
#include "io/image.h"

typedef struct {
    const char *path;
    const char *location; /* the path to open it by */
    const char *format;   /* its name */
    MappedFile file;
    Image image;     /* out: as stored. The caller frees it, after a failure too */
    int orientation; /* out: EXIF's; 0 if the file gives none */
    Frame frame;     /* out */
} Decoding;

pith_status decode_jpeg(Decoding *decoding);
pith_status decode_png(Decoding *decoding);
pith_status decode_pnm(Decoding *decoding);

/* The other formats, in a process of their own. */
pith_status decode_apart(Decoding *decoding);

/* Fails if the size that a header states is 0, or past the limits. */
pith_status decoding_check_size(const Decoding *decoding, uint32_t height, uint32_t width);

/* PITH_BAD_INPUT, for a file that its library gave up on. */
static inline pith_status decoding_fail(const Decoding *decoding, const char *cause) {
    return FAIL(PITH_BAD_INPUT, "%s: cannot decode this %s file (%s); replace or remove it",
                decoding->path, decoding->format, cause);
}

static inline pith_status decoding_lacks_memory(const Decoding *decoding) {
    return FAIL_NO_MEMORY_FOR(decoding->path);
}

#endif
