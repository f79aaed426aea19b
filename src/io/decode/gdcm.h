/* One frame of a DICOM file, with the attributes that say how to show it. No text leaves the shim,
 * so none about a patient can. */
#ifndef PITH_IO_DECODE_GDCM_H
#define PITH_IO_DECODE_GDCM_H

#ifdef __cplusplus
extern "C" {
#endif

#include "io/decoder.h"

/* `count` is 0 without one. */
typedef struct {
    const uint16_t *entries;
    int count, first_input, bits;
} DicomTable;

typedef enum { WINDOW_LINEAR, WINDOW_LINEAR_EXACT, WINDOW_SIGMOID } WindowFunction;

typedef struct {
    int height, width;
    const void *samples; /* in this machine's byte order */
    int channels;        /* 1 or 3; a palette has been applied */
    int bits_allocated, bits_stored;
    bool is_signed, is_planar, is_ybr, is_inverted;

    /* For one channel. A number that the file lacks is NaN. */
    double padding, slope, intercept, window_centre, window_width;
    WindowFunction window_function;
    DicomTable modality, voi;
} DicomFrame;

/* Reads the middle frame, and sets decoding->frame. */
pith_status gdcm_read(Arena *arena, Decoding *decoding, DicomFrame *frame);

#ifdef __cplusplus
}
#endif
#endif
