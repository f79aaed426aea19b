/* The shim over GDCM, and the only C++ outside the GPU's code. */
#include "io/decode/gdcm.h"

#include <gdcmImageApplyLookupTable.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>
#include <gdcmTrace.h>

#include <cmath>
#include <cstring>

namespace {

using gdcm::DataSet;
using gdcm::Tag;
using Colours = gdcm::PhotometricInterpretation;

const Tag PATIENT_ID(0x0010, 0x0020), ROWS(0x0028, 0x0010), COLUMNS(0x0028, 0x0011),
    PADDING(0x0028, 0x0120), WINDOW_CENTRE(0x0028, 0x1050), WINDOW_WIDTH(0x0028, 0x1051),
    INTERCEPT(0x0028, 0x1052), SLOPE(0x0028, 0x1053), WINDOW_FUNCTION(0x0028, 0x1056),
    MODALITY_TABLES(0x0028, 0x3000), TABLE_DESCRIPTOR(0x0028, 0x3002), TABLE_DATA(0x0028, 0x3006),
    VOI_TABLES(0x0028, 0x3010), FRAME_VOI(0x0028, 0x9132), FRAME_RESCALE(0x0028, 0x9145),
    PRESENTATION_SHAPE(0x2050, 0x0020), SHARED_GROUPS(0x5200, 0x9229), FRAME_GROUPS(0x5200, 0x9230);

const char UNSUPPORTED[] = "its kind of samples is not supported";

/* The mapped file as a stream. GDCM pads a value that the file ends in, and goes on; this notes how
 * long that value was. */
class FileBuffer : public std::streambuf {
  public:
    std::streamsize longest_cut = 0;

    explicit FileBuffer(MappedFile file) {
        char *begin = reinterpret_cast<char *>(const_cast<uint8_t *>(file.bytes));
        setg(begin, begin, begin + file.size);
    }

  protected:
    std::streamsize xsgetn(char *bytes, std::streamsize wanted) override {
        const std::streamsize got = std::streambuf::xsgetn(bytes, wanted);
        longest_cut = got < wanted ? std::max(longest_cut, wanted) : longest_cut;
        return got;
    }

    pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode) override {
        const off_type size = egptr() - eback();
        offset += from == std::ios::beg ? 0 : from == std::ios::cur ? gptr() - eback() : size;
        if (offset < 0 || offset > size)
            return -1;
        setg(eback(), eback() + offset, egptr());
        return offset;
    }

    pos_type seekpos(pos_type position, std::ios::openmode mode) override {
        return seekoff(position, std::ios::beg, mode);
    }
};

std::string bytes_of(const gdcm::ByteValue *value) {
    return value && value->GetPointer() ? std::string(value->GetPointer(), value->GetLength()) : "";
}

std::string bytes_at(const DataSet &set, Tag tag) {
    return bytes_of(set.FindDataElement(tag) ? set.GetDataElement(tag).GetByteValue() : nullptr);
}

/* The first of a decimal string's values. */
double number_at(const DataSet &set, Tag tag) {
    const std::string text = bytes_at(set, tag);
    char *end;
    const double number = strtod(text.c_str(), &end);
    return end > text.c_str() ? number : NAN;
}

int word_at(const std::string &bytes, size_t index, bool is_signed) {
    uint16_t word;
    memcpy(&word, bytes.data() + 2 * index, 2);
    return is_signed ? static_cast<int16_t>(word) : word;
}

/* An item of a sequence; empty if there is none. */
DataSet item_at(const DataSet &set, Tag tag, int index = 0) {
    if (!set.FindDataElement(tag))
        return {};
    const gdcm::SmartPointer<gdcm::SequenceOfItems> items = set.GetDataElement(tag).GetValueAsSQ();
    if (!items || items->GetNumberOfItems() <= static_cast<size_t>(index))
        return {};
    return items->GetItem(static_cast<size_t>(index) + 1).GetNestedDataSet();
}

/* Enhanced files keep attributes in groups, for one frame or for all, and not at the top. */
DataSet attributes_of_frame(const DataSet &top, Tag group, int frame) {
    for (const DataSet &groups : {item_at(top, FRAME_GROUPS, frame), item_at(top, SHARED_GROUPS)})
        if (groups.FindDataElement(group))
            return item_at(groups, group);
    return top;
}

pith_status read_table(Arena *arena, const DataSet &item, bool is_signed, DicomTable *table) {
    const std::string descriptor = bytes_at(item, TABLE_DESCRIPTOR),
                      data = bytes_at(item, TABLE_DATA);
    if (descriptor.size() < 6)
        return PITH_OK;
    const size_t stated = static_cast<size_t>(word_at(descriptor, 0, false));
    const size_t count = stated ? stated : 65536;
    if (data.size() < count)
        return PITH_OK;
    uint16_t *entries;
    TRY_SET(entries, static_cast<uint16_t *>(arena_allocate(arena, count, sizeof *entries)));
    for (size_t i = 0; i < count; i++)
        entries[i] = static_cast<uint16_t>(data.size() < 2 * count ? static_cast<uint8_t>(data[i])
                                                                   : word_at(data, i, false));
    *table = {entries, static_cast<int>(count), word_at(descriptor, 1, is_signed),
              word_at(descriptor, 2, false)};
    return PITH_OK;
}

pith_status read_display(Arena *arena, const DataSet &top, int index, DicomFrame *frame) {
    const DataSet rescale = attributes_of_frame(top, FRAME_RESCALE, index);
    const DataSet voi = attributes_of_frame(top, FRAME_VOI, index);
    const std::string padding = bytes_at(top, PADDING), function = bytes_at(voi, WINDOW_FUNCTION);
    frame->padding = padding.size() == 2 ? word_at(padding, 0, frame->is_signed) : NAN;
    frame->slope = number_at(rescale, SLOPE);
    frame->intercept = number_at(rescale, INTERCEPT);
    frame->window_centre = number_at(voi, WINDOW_CENTRE);
    frame->window_width = number_at(voi, WINDOW_WIDTH);
    frame->window_function = function.find("SIGMOID") == 0        ? WINDOW_SIGMOID
                             : function.find("LINEAR_EXACT") == 0 ? WINDOW_LINEAR_EXACT
                                                                  : WINDOW_LINEAR;
    frame->is_inverted |= bytes_at(top, PRESENTATION_SHAPE).find("INVERSE") == 0;
    TRY(read_table(arena, item_at(top, MODALITY_TABLES), frame->is_signed, &frame->modality));
    const bool may_be_negative =
        !frame->modality.count && (frame->is_signed || frame->intercept < 0);
    return read_table(arena, item_at(voi, VOI_TABLES), may_be_negative, &frame->voi);
}

/* A compressed stream is whole if the mark that ends it follows its last fragment. */
bool is_whole(const gdcm::Pixmap &image, MappedFile file, std::streamsize longest_cut) {
    const gdcm::DataElement &pixels = image.GetDataElement();
    if (const gdcm::SequenceOfFragments *fragments = pixels.GetSequenceOfFragments()) {
        const size_t count = fragments->GetNumberOfFragments();
        std::string tail = count ? bytes_of(fragments->GetFragment(count - 1).GetByteValue()) : "";
        tail = tail.substr(tail.size() - std::min<size_t>(tail.size(), 32)) + "\xFE\xFF\xDD\xE0";
        return memmem(file.bytes, file.size, tail.data(), tail.size());
    }
    const bool is_halved = image.GetPhotometricInterpretation() == Colours::YBR_FULL_422;
    const size_t needed = is_halved ? image.GetBufferLength() / 3 * 2 : image.GetBufferLength();
    return pixels.GetVL() >= needed && static_cast<size_t>(longest_cut) < needed;
}

/* Spares decoding the other frames where each has a fragment of its own. */
bool keep_one_frame(gdcm::Pixmap &image, Frame frame) {
    gdcm::DataElement pixels = image.GetDataElement();
    const gdcm::SequenceOfFragments *all = pixels.GetSequenceOfFragments();
    if (frame.count < 2 || !all || all->GetNumberOfFragments() != static_cast<size_t>(frame.count))
        return false;
    const gdcm::SmartPointer<gdcm::SequenceOfFragments> one = new gdcm::SequenceOfFragments;
    one->AddFragment(all->GetFragment(static_cast<size_t>(frame.index)));
    pixels.SetValue(*one);
    image.SetDataElement(pixels);
    image.SetDimension(2, 1);
    image.SetNumberOfDimensions(2);
    return true;
}

/* Besides what cannot be shown, two rare kinds whose bytes GDCM silently shuffles. */
bool is_supported(const gdcm::Pixmap &image) {
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    const int bits = format.GetBitsAllocated();
    const gdcm::TransferSyntax::TSType syntax = image.GetTransferSyntax();
    if ((syntax == gdcm::TransferSyntax::RLELossless && bits > 8 &&
         format.GetSamplesPerPixel() > 1) ||
        (syntax == gdcm::TransferSyntax::ExplicitVRBigEndian && bits == 32))
        return false;
    return (bits == 8 || bits == 16 || bits == 32) && format.GetBitsStored() >= 1 &&
           format.GetBitsStored() <= bits;
}

/* As most mammograms are. GDCM would pass them through several streams, only to clear spare bits.
 */
bool is_stored_plainly(const gdcm::Pixmap &image) {
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    const gdcm::TransferSyntax::TSType syntax = image.GetTransferSyntax();
    return (syntax == gdcm::TransferSyntax::ImplicitVRLittleEndian ||
            syntax == gdcm::TransferSyntax::ExplicitVRLittleEndian) &&
           image.GetDataElement().GetByteValue() && format.GetSamplesPerPixel() == 1 &&
           format.GetHighBit() + 1 == format.GetBitsStored();
}

pith_status read_samples(Arena *arena, const gdcm::Pixmap &image, int index,
                         const Decoding *decoding, DicomFrame *frame) {
    char *buffer;
    TRY_SET(buffer, static_cast<char *>(arena_allocate(arena, image.GetBufferLength(), 1)));
    if (is_stored_plainly(image))
        memcpy(buffer, image.GetDataElement().GetByteValue()->GetPointer(),
               image.GetBufferLength());
    else if (!image.GetBuffer(buffer))
        return decoding_fail(decoding, "it is damaged, or its compression is not supported");
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    const Colours colours = image.GetPhotometricInterpretation();
    frame->channels = format.GetSamplesPerPixel();
    frame->bits_allocated = format.GetBitsAllocated();
    frame->bits_stored = format.GetBitsStored();
    frame->is_signed = format.GetPixelRepresentation() == 1;
    frame->is_planar = image.GetPlanarConfiguration() == 1;
    frame->is_ybr = colours == Colours::YBR_FULL || colours == Colours::YBR_FULL_422;
    frame->is_inverted = colours == Colours::MONOCHROME1;
    const bool is_rgb =
        colours == Colours::RGB || colours == Colours::YBR_RCT || colours == Colours::YBR_ICT;
    const size_t bytes = static_cast<size_t>(frame->height) * frame->width * format.GetPixelSize();
    if (frame->channels != (is_rgb || frame->is_ybr ? 3 : 1) ||
        (index + 1) * bytes > image.GetBufferLength())
        return decoding_fail(decoding, UNSUPPORTED);
    frame->samples = buffer + index * bytes;
    return PITH_OK;
}

pith_status read_pixels(Arena *arena, gdcm::Pixmap &image, Decoding *decoding, DicomFrame *frame) {
    const int count =
        image.GetNumberOfDimensions() > 2 ? static_cast<int>(image.GetDimension(2)) : 1;
    decoding->frame = {(count - 1) / 2, count, 0};
    frame->height = static_cast<int>(image.GetRows());
    frame->width = static_cast<int>(image.GetColumns());
    const int index = keep_one_frame(image, decoding->frame) ? 0 : decoding->frame.index;
    if (image.GetPhotometricInterpretation() != Colours::PALETTE_COLOR)
        return read_samples(arena, image, index, decoding, frame);
    gdcm::ImageApplyLookupTable palette;
    palette.SetInput(image);
    if (!palette.Apply())
        return decoding_fail(decoding, "its palette is damaged");
    return read_samples(arena, palette.GetOutputAsPixmap(), index, decoding, frame);
}

uint64_t hash_of_patient(const DataSet &top) {
    std::string id = bytes_at(top, PATIENT_ID);
    id.erase(id.find_last_not_of(std::string(" \0", 2)) + 1);
    return id.empty() ? 0 : std::hash<std::string>()(id) | 1;
}

/* Before the pixels are touched, which GDCM may do as it reads them. */
pith_status check_header(const Decoding *decoding) {
    FileBuffer buffer(decoding->file);
    std::istream stream(&buffer);
    gdcm::Reader reader;
    reader.SetStream(stream);
    if (!reader.ReadUpToTag(COLUMNS))
        return decoding_fail(decoding, "it is truncated or damaged");
    const DataSet &top = reader.GetFile().GetDataSet();
    const std::string rows = bytes_at(top, ROWS), columns = bytes_at(top, COLUMNS);
    if (rows.size() < 2 || columns.size() < 2)
        return decoding_fail(decoding, "it holds no image: it is a report or a plan, or cut short");
    return decoding_check_size(decoding, static_cast<uint32_t>(word_at(rows, 0, false)),
                               static_cast<uint32_t>(word_at(columns, 0, false)));
}

pith_status read_file(Arena *arena, Decoding *decoding, DicomFrame *frame) {
    TRY(check_header(decoding));
    FileBuffer buffer(decoding->file);
    std::istream stream(&buffer);
    gdcm::PixmapReader reader; /* ImageReader also wants the geometry, and aborts on an odd one */
    reader.SetStream(stream);
    if (!reader.Read())
        return decoding_fail(decoding, "its pixels are missing, truncated or damaged");
    gdcm::Pixmap &image = reader.GetPixmap();
    TRY(decoding_check_size(decoding, image.GetRows(), image.GetColumns()));
    if (!is_supported(image))
        return decoding_fail(decoding, UNSUPPORTED);
    if (!is_whole(image, decoding->file, buffer.longest_cut))
        return decoding_fail(decoding, "it is truncated");
    TRY(read_pixels(arena, image, decoding, frame));
    const DataSet &top = reader.GetFile().GetDataSet();
    decoding->frame.patient = hash_of_patient(top);
    return read_display(arena, top, decoding->frame.index, frame);
}

} // namespace

pith_status gdcm_read(Arena *arena, Decoding *decoding, DicomFrame *frame) {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
    *frame = {};
    try {
        return read_file(arena, decoding, frame);
    } catch (...) { /* its text might quote the file */
        return decoding_fail(decoding, "it is truncated or damaged");
    }
}
