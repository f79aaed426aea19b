#include "data/augment.h"

#include <math.h>

#define MOST_STRETCH (4.0 / 3)
#define LIGHT_LEAST_AREA 0.6
#define GENTLE_LEAST_AREA 0.9
#define CROPS_LEAST_AREA 0.08
enum { CROPS_TRIES = 10 };

static double uniform(Random *random, double low, double high) {
    return low + (high - low) * random_uniform(random);
}

/* Between 1 / most and most, evenly in the logarithm. */
static double random_ratio(Random *random, double most) {
    return pow(most, uniform(random, -1, 1));
}

static Box box_at(double top, double left, double height, double width) {
    return (Box){left, top, left + width, top + height};
}

/* The shape is relative to the image's own, and the edges fall between pixels, so a long or tiny
 * image varies as much as any other. A stretch of at most 1 / area always fits. */
static Box light_crop(Random *random, double least_area, int height, int width) {
    double area = uniform(random, least_area, 1);
    double stretch = random_ratio(random, fmin(MOST_STRETCH, 1 / area));
    double rows = height * fmin(sqrt(area / stretch), 1);
    double columns = width * fmin(sqrt(area * stretch), 1);
    double top = uniform(random, 0, height - rows);
    return box_at(top, uniform(random, 0, width - columns), rows, columns);
}

/* torchvision's RandomResizedCrop with its defaults, down to the central crop it falls back on. */
static Box random_resized_crop(Random *random, int height, int width) {
    for (int attempt = 0; attempt < CROPS_TRIES; attempt++) {
        double area = (double)height * width * uniform(random, CROPS_LEAST_AREA, 1);
        double ratio = random_ratio(random, MOST_STRETCH);
        double rows = rint(sqrt(area / ratio)), columns = rint(sqrt(area * ratio));
        if (rows < 1 || rows > height || columns < 1 || columns > width)
            continue;
        double top = floor(uniform(random, 0, height - rows + 1));
        return box_at(top, floor(uniform(random, 0, width - columns + 1)), rows, columns);
    }
    double rows = fmin(height, rint(width * MOST_STRETCH));
    double columns = fmin(width, rint(height * MOST_STRETCH));
    return box_at(floor((height - rows) / 2), floor((width - columns) / 2), rows, columns);
}

int augment_most_zoom(pith_augment augment) {
    if (augment == PITH_AUGMENT_DEFAULT || augment == PITH_AUGMENT_NONE)
        return 1;
    return augment == PITH_AUGMENT_CROPS ? 4 : 2;
}

View augment_view(pith_augment augment, Random *random, int height, int width) {
    /* The default never mirrors: that would change the class of a digit, or of a left lung. */
    if (augment == PITH_AUGMENT_LIGHT)
        return (View){.box = light_crop(random, LIGHT_LEAST_AREA, height, width)};
    bool mirror = random_below(random, 2);
    if (augment == PITH_AUGMENT_GENTLE)
        return (View){light_crop(random, GENTLE_LEAST_AREA, height, width), mirror};
    return (View){.box = random_resized_crop(random, height, width), .mirror = mirror};
}
