/* WebP through libwebp's decoder of animations, which takes a still image as one frame. */
#include <webp/demux.h>

#include "io/decode/decode.h"
#include "io/exif.h"
#include "io/raster.h"

static int find_orientation(const WebPDemuxer *chunks) {
    WebPChunkIterator exif;
    if (!WebPDemuxGetChunk(chunks, "EXIF", 1, &exif))
        return 0;
    const int orientation = exif_orientation(exif.chunk.bytes, exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
    return orientation;
}

static pith_status read_first_frame(WebPAnimDecoder *decoder, Decoding *decoding) {
    WebPAnimInfo info;
    uint8_t *rgba;
    int time;
    if (!decoder || !WebPAnimDecoderGetInfo(decoder, &info) ||
        !WebPAnimDecoderGetNext(decoder, &rgba, &time))
        return decoding_fail(decoding, "it is truncated or damaged");
    decoding->frame.count = (int)info.frame_count;
    decoding->orientation = find_orientation(WebPAnimDecoderGetDemuxer(decoder));
    TRY(image_create((int)info.canvas_height, (int)info.canvas_width, &decoding->image));
    raster_to_rgb(&(Raster){rgba, SAMPLE_BYTE, .channels = 4}, &decoding->image);
    return PITH_OK;
}

pith_status decode_webp(Arena *arena, Decoding *decoding) {
    const WebPData data = {decoding->file.bytes, decoding->file.size};
    int height, width;
    if (!WebPGetInfo(data.bytes, data.size, &width, &height))
        return decoding_fail(decoding, "its header is damaged");
    TRY(decoding_check_size(decoding, (uint32_t)height, (uint32_t)width));
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(&data, NULL);
    const pith_status status = read_first_frame(decoder, decoding);
    WebPAnimDecoderDelete(decoder);
    return status;
}
