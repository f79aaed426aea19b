"""Decoded pixels against Pillow's and pydicom's, by the rules of docs/images.md.

They use generated files, those that come with pydicom, and all in the folders PARITY_PICTURES
(parted by colons).
"""

import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pydicom
import pytest
import tifffile
from conftest import BUILD
from PIL import Image, ImageOps
from pydicom import pixels, uid

BUNDLED = Path(pydicom.__file__).parent / "data" / "test_files"
GIVEN = [
    path
    for folder in filter(None, os.environ.get("PARITY_PICTURES", "").split(":"))
    for path in sorted(Path(folder).iterdir())
]
BUNDLED_IMAGES = """CT_small MR_small MR_small_RLE MR_small_bigendian MR_small_implicit
MR_small_jp2klossless MR_small_jpeg_ls_lossless MR_small_padded JPGExtended JPEG2000 693_J2KI
ExplVR_BigEnd image_dfl rtdose rtdose_rle SC_rgb_rle SC_rgb_rle_2frame rtdose_1frame
SC_rgb_jpeg_dcmtk SC_rgb_jpeg_gdcm SC_rgb_gdcm_KY SC_rgb_small_odd SC_rgb_dcmtk_+eb+cr
SC_ybr_full_422_uncompressed examples_palette examples_overlay examples_rgb_color
examples_jpeg2k"""


def inspect(path, out):
    command = [BUILD / "pith", "inspect", path, "--out", out]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture
def compare(tmp_path):
    def within(path, expected, tolerance=0):
        done = inspect(path, tmp_path / "out.png")
        assert done.returncode == 0, done.stderr
        assert not done.stderr or "frames" in done.stderr
        actual = np.asarray(Image.open(tmp_path / "out.png")).astype(float)
        expected = expected if expected.ndim == 3 else np.dstack([expected] * 3)
        worst = np.abs(actual - np.rint(expected)).max()
        print(f"{path.name}: {worst:.0f}")
        assert worst <= tolerance

    return within


def pillow_view(path):
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):  # Pillow's own conversion clips these to white
        wide = np.asarray(image)
        return np.where(wide == image.info.get("transparency", -1), 255, wide >> 8)
    white = Image.new("RGBA", image.size, "white")
    return np.asarray(Image.alpha_composite(white, image.convert("RGBA")).convert("RGB"))


def shown_grey(record, stored):
    """From 0 to 1."""
    values = pixels.apply_modality_lut(stored, record)
    if "VOILUTSequence" in record:
        bits = record.VOILUTSequence[0].LUTDescriptor[2]
        return pixels.apply_voi_lut(values.astype(int), record) / (2**bits - 1)
    if "WindowCenter" in record:
        low, high = pixels.apply_voi_lut(np.array([-1e6, 1e6]), record)
        return (pixels.apply_voi_lut(values, record) - low) / (high - low)
    if record.BitsStored == 8:
        return values / 255
    kept = values[stored != record.get("PixelPaddingValue")]
    return np.clip((values.astype(float) - kept.min()) / np.ptp(kept), 0, 1)


def pydicom_view(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        record = pydicom.dcmread(path, force=True)
        stored = record.pixel_array
        frames = int(record.get("NumberOfFrames", 1))
        stored = stored[(frames - 1) // 2] if frames > 1 else stored
        kind = record.PhotometricInterpretation
        if kind == "PALETTE COLOR":
            colours = pixels.apply_color_lut(stored, record)
            return colours >> 8 * (colours.itemsize - 1)
        if record.SamplesPerPixel == 3:
            return stored / (2**record.BitsStored - 1) * 255
        grey = shown_grey(record, stored)
        return 255 * (1 - grey if kind == "MONOCHROME1" else grey)


@pytest.fixture(scope="module")
def picture():
    noise = np.random.default_rng(0).integers(0, 256, (9, 12, 4), np.uint8)
    return Image.fromarray(noise).resize((75, 50), Image.Resampling.BICUBIC)


SAVED = [
    *[("bmp", mode, {}) for mode in ("1", "L", "P", "RGB")],
    *[("gif", mode, {"interlace": mode == "L"}) for mode in ("L", "P")],
    ("gif", "P", {"transparency": 3}),
    *[("ppm", mode, {}) for mode in ("1", "L", "RGB")],
    *[("tif", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")],
    *[("tif", "RGB", {"compression": how}) for how in ("tiff_lzw", "tiff_deflate", "packbits")],
    *[("tif", mode, {"compression": "jpeg"}) for mode in ("L", "RGB", "YCbCr")],
    ("tif", "1", {"compression": "group4"}),
    *[("webp", mode, {"lossless": how}) for mode in ("RGB", "RGBA") for how in (False, True)],
    *[("jpg", mode, {"progressive": True}) for mode in ("L", "RGB", "CMYK")],
]


@pytest.mark.parametrize(("suffix", "mode", "options"), SAVED)
def test_what_pillow_saves(compare, picture, tmp_path, suffix, mode, options):
    path = tmp_path / f"{mode}.{suffix}"
    (picture if "A" in mode else picture.convert("RGB")).convert(mode).save(path, **options)
    compare(path, pillow_view(path), 1 if mode in ("CMYK", "RGBA", "LA") else 0)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("suffix", "mode"), [("webp", "RGB"), ("tif", "RGB"), ("tif", "P")])
def test_orientation(compare, picture, tmp_path, suffix, mode, orientation):
    path, exif = tmp_path / f"turned.{suffix}", Image.Exif()
    exif[0x0112] = orientation
    options = {"compression": "tiff_lzw"} if suffix == "tif" else {}
    picture.convert("RGB").convert(mode).save(path, exif=exif, **options)
    compare(path, pillow_view(path))


@pytest.mark.parametrize("options", [{}, {"tile": (16, 32)}, {"byteorder": ">"}, {"bigtiff": True}])
@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_tiff(compare, tmp_path, bits, options):
    samples = np.random.default_rng(bits).integers(0, 2**bits, (3, 50, 75), np.uint16)
    tifffile.imwrite(tmp_path / "grey.tif", samples[0], **options)
    compare(tmp_path / "grey.tif", samples[0] >> bits - 8)
    tifffile.imwrite(tmp_path / "planes.tif", samples, photometric="rgb", **options)
    compare(tmp_path / "planes.tif", np.dstack(samples) >> bits - 8)


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int16, np.uint32])
def test_tiff_without_a_scale(compare, tmp_path, kind):
    samples = np.random.default_rng(0).uniform(100, 3000, (50, 75)).astype(kind)
    tifffile.imwrite(tmp_path / "values.tif", samples)
    compare(tmp_path / "values.tif", (samples - samples.min()) / np.ptp(samples) * 255, 1)


def table(first, entries):
    item = pydicom.Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first, 16])
    item.add_new("LUTData", "OW", entries.astype("<u2").tobytes())
    return [item]


CURVE = np.sqrt(np.linspace(0, 1, 1500)) * 65535
WINDOW = {"WindowCenter": [900, 10], "WindowWidth": [1200, 20]}
DISPLAYS = [
    {},
    {"PixelPaddingValue": 0},
    WINDOW,
    {**WINDOW, "PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
    {**WINDOW, "RescaleSlope": 0.5, "RescaleIntercept": -100},
    {**WINDOW, "VOILUTFunction": "SIGMOID"},
    {**WINDOW, "VOILUTFunction": "LINEAR_EXACT"},
    {**WINDOW, "VOILUTSequence": table(300, CURVE)},
    {"ModalityLUTSequence": table(300, CURVE)},
]


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
@pytest.mark.parametrize("display", DISPLAYS)
def test_dicom_display(compare, tmp_path, display, syntax):
    record = pydicom.dcmread(BUNDLED / "MR_small.dcm")
    stored = record.pixel_array.astype(np.uint16)
    stored[:5] = 0
    record.set_pixel_data(stored, "MONOCHROME2", 12)
    del record.WindowCenter, record.WindowWidth
    record.update(display)
    if "PixelPaddingValue" in record:
        record["PixelPaddingValue"].VR = "US"
    record.file_meta.TransferSyntaxUID = syntax
    record.save_as(tmp_path / "shown.dcm", implicit_vr=syntax.is_implicit_VR, little_endian=True)
    compare(tmp_path / "shown.dcm", pydicom_view(tmp_path / "shown.dcm"), 1)


@pytest.mark.parametrize("name", BUNDLED_IMAGES.split())
def test_dicom_encodings(compare, tmp_path, name):
    path, cut = BUNDLED / f"{name}.dcm", tmp_path / "cut.dcm"
    compare(path, pydicom_view(path), 1)
    whole = path.read_bytes()
    for share in (0.1, 0.5, 0.95):
        cut.write_bytes(whole[: int(len(whole) * share)])
        done = inspect(cut, tmp_path / "cut.png")
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)


@pytest.mark.parametrize(
    "path", [path for path in GIVEN if path.suffix in (".png", ".dcm")], ids=lambda path: path.name
)
def test_given_files(compare, tmp_path, path):
    try:
        expected = pydicom_view(path) if path.suffix == ".dcm" else pillow_view(path)
    except (AttributeError, ValueError):  # no pixels, or too few
        assert inspect(path, tmp_path / "none.png").returncode == 1
    else:
        compare(path, expected, 1)
