#include "data/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void sample_copy_pixels(const Sample *sample, uint8_t *rgb) {
    const uint8_t *pixels = sample->pixels;
    const size_t count = (size_t)sample->height * (size_t)sample->width;
    if (sample->channels == 3)
        memcpy(rgb, pixels, 3 * count);
    else
        for (size_t i = 0; i < count; i++)
            memset(rgb + 3 * i, pixels[i], 3);
}

pith_status sample_read(const Sample *sample, Image *image) {
    if (!sample->pixels)
        return image_read(sample->path, image);
    TRY(image_create(sample->height, sample->width, image));
    sample_copy_pixels(sample, image->pixels);
    return PITH_OK;
}

void samples_release(Samples *samples) {
    for (int i = 0; i < samples->count; i++)
        image_free(&samples->items[i].kept);
    samples->count = 0;
}

static int compare_samples(const void *left, const void *right) {
    const Sample *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->label - b->label;
}

void samples_sort(Samples *samples) {
    if (samples->count)
        qsort(samples->items, (size_t)samples->count, sizeof(Sample), compare_samples);
}

int samples_run_end(const Samples *samples, int first) {
    int end = first + 1;
    while (end < samples->count && samples->items[end].hash == samples->items[first].hash)
        end++;
    return end;
}

pith_status samples_append(Arena *arena, Samples *samples, Samples more) {
    Samples all = {.count = samples->count + more.count};
    TRY_NEW(arena, all.items, all.count);
    for (int i = 0; i < all.count; i++)
        all.items[i] = i < samples->count ? samples->items[i] : more.items[i - samples->count];
    *samples = all;
    return PITH_OK;
}

SampleName sample_name(const Sample *sample) {
    SampleName name;
    if (sample->pixels)
        snprintf(name.text, sizeof name.text, "%s[%d]", sample->path, sample->index);
    else
        snprintf(name.text, sizeof name.text, "%s", sample->path);
    return name;
}
