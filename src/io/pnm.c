/* PBM, PGM and PPM, as text or bytes: a few numbers and then the samples. It is read here because
 * stb_image takes neither text nor a maximum, and fills in what a truncated file lacks. */
#include <ctype.h>

#include "base/numbers.h"
#include "io/decoder.h"
#include "io/raster.h"

enum { MOST_WIDE = 65535, PAST_ANY_LIMIT = 100 * 1000 * 1000 };

typedef struct {
    const uint8_t *next, *end;
    bool failed;

    bool is_text, is_bitmap;
    uint32_t height, width, maximum;
    int channels;
} Reader;

static void skip_blanks(Reader *reader) {
    for (bool in_comment = false; reader->next < reader->end; reader->next++) {
        const int letter = *reader->next;
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (!in_comment && !isspace(letter))
            return;
    }
}

static uint32_t read_number(Reader *reader, bool one_digit) {
    skip_blanks(reader);
    const uint8_t *first = reader->next;
    uint32_t number = 0;
    for (; reader->next < reader->end && isdigit(*reader->next); reader->next++) {
        if (one_digit && reader->next > first)
            break;
        number = MIN(10 * number + (uint32_t)(*reader->next - '0'), PAST_ANY_LIMIT);
    }
    reader->failed |= reader->next == first;
    return number;
}

/* The fewest bytes that the samples can take. */
static size_t bytes_needed(const Reader *reader) {
    const size_t samples = (size_t)reader->height * reader->width * (size_t)reader->channels;
    if (reader->is_text)
        return samples;
    if (reader->is_bitmap)
        return (size_t)reader->height * CEIL_DIV(reader->width, 8);
    return reader->maximum > 255 ? 2 * samples : samples;
}

static pith_status read_header(const Decoding *decoding, Reader *reader) {
    const int kind = decoding->file.bytes[1] - '1';
    *reader = (Reader){decoding->file.bytes + 2, decoding->file.bytes + decoding->file.size,
                       .is_text = kind < 3, .is_bitmap = kind % 3 == 0,
                       .channels = kind % 3 == 2 ? 3 : 1};
    reader->width = read_number(reader, false);
    reader->height = read_number(reader, false);
    reader->maximum = reader->is_bitmap ? 1 : read_number(reader, false);
    if (reader->failed || reader->maximum < 1 || reader->maximum > MOST_WIDE)
        return decoding_fail(decoding, "its header is damaged");
    TRY(decoding_check_size(decoding, reader->height, reader->width));
    const size_t left = (size_t)(reader->end - reader->next), needed = bytes_needed(reader);
    if (left <= needed)
        return decoding_fail(decoding, "it is truncated");
    reader->next +=
        left == needed + 2 && reader->next[0] == '\r' && reader->next[1] == '\n' ? 2 : 1;
    return PITH_OK;
}

static uint32_t read_sample(Reader *reader, size_t index) {
    if (reader->is_text)
        return read_number(reader, reader->is_bitmap);
    if (reader->is_bitmap) {
        const size_t y = index / reader->width, x = index % reader->width;
        return reader->next[y * CEIL_DIV(reader->width, 8) + x / 8] >> (7 - x % 8) & 1;
    }
    return reader->maximum > 255 ? reader->next[2 * index] << 8 | reader->next[2 * index + 1]
                                 : reader->next[index];
}

/* The stated maximum is white. But 65535 is what most programs write whatever the depth. */
static pith_status read_samples(Arena *arena, Reader *reader, Raster *raster) {
    const bool is_wide = reader->maximum == MOST_WIDE;
    *raster = (Raster){reader->next, is_wide ? SAMPLE_WIDE : SAMPLE_BYTE, reader->channels,
                       .inverted = reader->is_bitmap};
    if (!reader->is_text && (is_wide || reader->maximum == 255))
        return PITH_OK;
    const size_t count = (size_t)reader->height * reader->width * (size_t)reader->channels;
    uint8_t *next;
    TRY_NEW(arena, next, is_wide ? 2 * count : count);
    raster->samples = next;
    for (size_t i = 0; i < count && !reader->failed; i++) {
        const uint32_t sample = read_sample(reader, i);
        reader->failed |= sample > reader->maximum;
        if (is_wide)
            *next++ = (uint8_t)(sample >> 8);
        *next++ =
            (uint8_t)(is_wide ? sample : (sample * 255 + reader->maximum / 2) / reader->maximum);
    }
    return PITH_OK;
}

static pith_status decode(Arena *arena, Decoding *decoding) {
    Reader reader;
    Raster raster;
    TRY(read_header(decoding, &reader));
    TRY(read_samples(arena, &reader, &raster));
    if (reader.failed)
        return decoding_fail(decoding, "it is truncated or damaged");
    TRY(image_create((int)reader.height, (int)reader.width, &decoding->image));
    raster_to_rgb(&raster, &decoding->image);
    return PITH_OK;
}

pith_status decode_pnm(Decoding *decoding) {
    Arena arena = {0};
    const pith_status status = decode(&arena, decoding);
    arena_free(&arena);
    return status;
}
