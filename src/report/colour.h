/* The colours of the pictures. Orange and blue stay apart for colour-blind readers. */
#ifndef PITH_REPORT_COLOUR_H
#define PITH_REPORT_COLOUR_H

#include <stdint.h>

typedef struct {
    uint8_t red, green, blue;
} Colour;

#define WHITE ((Colour){255, 255, 255})
#define ORANGE ((Colour){217, 95, 2})
#define VIOLET ((Colour){140, 107, 177})
#define BLUE ((Colour){31, 111, 196})

/* Moves a pixel a `share` of the way, from 0 to 1, to `colour`. */
static inline void tint(uint8_t pixel[3], Colour colour, double share) {
    const uint8_t target[] = {colour.red, colour.green, colour.blue};
    for (int channel = 0; channel < 3; channel++)
        pixel[channel] =
            (uint8_t)(pixel[channel] + share * (target[channel] - pixel[channel]) + .5);
}

#endif
