import io

import cv2
import numpy as np
import pytest
from PIL import Image

from antnet.formats.database import Database
from antnet.photos.decode import BadPhotoError, decode

GREY = np.random.default_rng(0).integers(0, 256, (256, 256), np.uint8)


def saved(image, form, **options):
    out = io.BytesIO()
    image.save(out, form, **options)
    return out.getvalue()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("bits", [8, 16])
def test_one_grey_picture_gives_the_same_pixels_however_it_is_saved(suffix, channels, bits):
    planes = [GREY, GREY, GREY, np.full_like(GREY, 255)][:channels]
    image = np.dstack(planes).astype(np.uint16) * 257 if bits == 16 else np.dstack(planes)
    assert np.array_equal(decode(cv2.imencode(suffix, image)[1].tobytes())[0], GREY)


def test_what_is_transparent_is_white():
    image = Image.new("LA", (256, 256), (0, 0))
    image.putpixel((0, 0), (40, 255))
    pixels = decode(saved(image, "PNG"))[0]
    assert (pixels[0, 0], pixels[1, 1]) == (40, 255)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
def test_exif_rotation_is_applied(form):
    image = Image.new("L", (200, 100))
    image.paste(255, (0, 0, 100, 50))
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned clockwise, which takes the top left to the top right
    pixels = decode(saved(image, form, exif=exif))[0]
    assert (pixels[64::128, 64::128] > 128).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize("form", ["JPEG", "TIFF"])
def test_cmyk_is_not_inverted(form):
    image = Image.new("RGB", (64, 64), (200, 200, 200)).convert("CMYK")
    assert decode(saved(image, form)).mean() == pytest.approx(200, abs=2)


def test_a_large_photo_does_not_alias():
    stripes = np.tile(np.array([0, 0, 255], np.uint8), (2500, 1300))
    assert np.abs(decode(saved(Image.fromarray(stripes), "PNG")) - 85.0).max() < 8


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty file"),
        (b"<html>Access denied</html>", "not a JPEG, PNG or TIFF"),
        (saved(Image.fromarray(GREY), "JPEG")[:9000], "cut short"),
        (saved(Image.fromarray(GREY), "PNG")[:9000], "cut short"),
        (saved(Image.new("1", (13000, 13000)), "PNG"), "more than 150 megapixels"),
        (saved(Image.new("F", (8, 8)), "TIFF"), "32-bit"),
    ],
    ids=range(6),
)
def test_a_bad_photo_gives_its_reason(content, message):
    with pytest.raises(BadPhotoError, match=message):
        decode(content)


def assert_as_convert_imageset(caffe, paths, tmp_path):
    listing = tmp_path / "list.txt"
    listing.write_text("".join(f"{path} 0\n" for path in paths))
    size = "--resize_height=256", "--resize_width=256"
    caffe.program("convert_imageset", "--gray", *size, "", listing, tmp_path / "db")
    theirs = Database(tmp_path / "db").images(0, len(paths)).images
    assert np.array_equal([decode(path.read_bytes()) for path in paths], theirs)


def test_jpegs_give_the_pixels_of_convert_imageset(caffe, tmp_path):
    random = np.random.default_rng(1)
    paths = []
    for number, size in enumerate([(808, 1467), (2000, 1600), (512, 512), (256, 256), (113, 77)]):
        paths.append(tmp_path / f"{number}.jpg")
        image = Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8))
        image.save(paths[-1], progressive=number % 2, subsampling=number % 3)
    assert_as_convert_imageset(caffe, paths, tmp_path)


def test_antweb_photos_give_the_pixels_of_convert_imageset(caffe, real_data, tmp_path):
    assert_as_convert_imageset(caffe, sorted((real_data / "full-size").iterdir()), tmp_path)


SMALL = Image.fromarray(np.dstack([GREY[:24, :32]] * 3))
FILES = [
    saved(SMALL, "JPEG"),
    saved(SMALL, "JPEG", progressive=True),
    saved(SMALL.convert("CMYK"), "JPEG"),
    saved(SMALL.convert("P"), "PNG", transparency=3),
    saved(SMALL, "TIFF"),
    saved(SMALL, "TIFF", compression="tiff_lzw"),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("content", FILES, ids=range(len(FILES)))
def test_a_photo_cut_anywhere_is_whole_or_refused(content):
    whole, refused = decode(content), 0
    for length in range(0, len(content), 11):
        try:
            assert np.array_equal(decode(content[:length]), whole)
        except BadPhotoError:
            refused += 1
    assert refused > len(content) // 12
