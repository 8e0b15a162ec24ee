"""Pictures as people bring them."""

import os

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot.media.crop import Crop
from edgeshot.media.photo import is_picture
from edgeshot.media.picture import shown_pixels, stretched
from edgeshot.synthetic.marks import draw

GREY = Image.fromarray(draw("tick")[..., 0])
BLACK, INK = Image.new("L", GREY.size), GREY.point(lambda level: 255 - level)


def working_picture(picture, crop, side):
    return stretched(shown_pixels(picture, crop, side), side)


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return GREY.transpose(Image.Transpose.ROTATE_90), {"exif": exif}


def palette_ink():
    image = Image.frombytes("P", GREY.size, INK.tobytes())
    image.putpalette(bytes(768))
    return image, {"transparency": bytes(range(256))}


FORMS = {
    "phone.jpg": turned,
    "phone.tif": turned,
    "phone.heic": lambda: (GREY.convert("RGB"), {}),
    "print.jpg": lambda: (GREY.convert("CMYK"), {}),
    "large.jpg": lambda: (GREY.resize((4000, 3000), Image.Resampling.NEAREST), {}),
    "ink.png": lambda: (Image.merge("LA", [BLACK, INK]), {}),
    "palette.png": palette_ink,
    "deep.png": lambda: (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), {}),
    "sensor.tif": lambda: (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 4), {}),
    "misnamed.jpg": lambda: (GREY, {"format": "WEBP"}),
    "caf\udce9 50%d.PNG": lambda: (GREY, {}),
}


@pytest.mark.parametrize("name", FORMS, ids=ascii)
def test_an_ordinary_form_reads_as_the_clean_one(name, tmp_path):
    image, options = FORMS[name]()
    image.save(tmp_path / name, **options)
    assert is_picture(tmp_path / name)
    found, clean = (working_picture(p, None, 56).astype(int) for p in (tmp_path / name, GREY))
    assert np.abs(found - clean).mean() < 2


def test_white_ink_on_nothing_is_not_lost(tmp_path):
    Image.merge("LA", [BLACK.point(lambda _: 255), INK]).save(tmp_path / "a.png")
    assert working_picture(tmp_path / "a.png", None, 56).std() > 10


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_a_cut_copy_is_refused(name, tmp_path):
    GREY.save(tmp_path / name)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size * 2 // 3)
    with pytest.raises(edgeshot.MediaError, match=name):
        working_picture(tmp_path / name, None, 56)


@pytest.mark.parametrize("side", [12_000, 20_000])
def test_too_many_pixels_are_refused_before_they_are_decoded(side, tmp_path):
    (tmp_path / "a.pgm").write_bytes(f"P5 {side} {side} 255 ".encode())
    with pytest.raises(edgeshot.MediaError, match="limit of 120 megapixels"):
        working_picture(tmp_path / "a.pgm", None, 56)


def test_an_animation_is_a_clip(tmp_path):
    GREY.save(tmp_path / "a.gif", save_all=True, append_images=[INK])
    assert not is_picture(tmp_path / "a.gif")
    with pytest.raises(edgeshot.MediaError, match="model of actions"):
        working_picture(tmp_path / "a.gif", None, 56)


@pytest.mark.parametrize("name", ["phone.jpg", "phone.tif", "large.jpg", "deep.png", "ink.png"])
def test_a_crop_is_of_the_picture_as_it_is_shown(name, tmp_path):
    image, options = FORMS[name]()
    image.save(tmp_path / name, **options)
    crop = Crop(0.25, 0.5, 0.375, 0.25)
    found, clean = (working_picture(p, crop, 28) for p in (tmp_path / name, np.asarray(GREY)))
    assert clean.std() > 10
    assert np.abs(found.astype(int) - clean).mean() < 4


def test_a_picture_too_large_to_copy_is_reduced_first(tmp_path):
    GREY.resize((4480, 4480), Image.Resampling.NEAREST).save(tmp_path / "a.png", compress_level=1)
    found, clean = (working_picture(p, None, 56).astype(int) for p in (tmp_path / "a.png", GREY))
    assert np.abs(found - clean).mean() < 1


def test_an_empty_file_is_called_so(tmp_path):
    (tmp_path / "a.png").touch()
    assert is_picture(tmp_path / "a.png")
    with pytest.raises(edgeshot.MediaError, match="empty"):
        working_picture(tmp_path / "a.png", None, 56)


def test_a_dark_16_bit_picture_stays_dark(tmp_path):
    dark = np.asarray(GREY) // 2
    Image.fromarray(dark.astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(*(working_picture(p, None, 56) for p in (tmp_path / "a.png", dark)))


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize(
    "size", [(4096, 300), (4097, 300), (4608, 2592), (3456, 4608), (8200, 4100), (12_300, 900)]
)
def test_a_photo_of_any_size_keeps_its_aspect(size, orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("L", size).save(tmp_path / "a.jpg", exif=exif)
    width, height = size[::-1] if orientation > 4 else size
    for crop, side in ((Crop(0, 0, 1, 1), 56), (Crop(0, 0, 1, 1), 320), (Crop(0, 0, 1, 0.2), 320)):
        rows, columns = shown_pixels(tmp_path / "a.jpg", crop, side).shape
        assert rows / columns == pytest.approx(crop.height * height / width, rel=0.025)


def test_a_huge_file_is_refused_unread(tmp_path):
    GREY.save(tmp_path / "a.jpg")
    os.truncate(tmp_path / "a.jpg", 3 << 30)
    with pytest.raises(edgeshot.MediaError, match="limit of 1 GiB"):
        working_picture(tmp_path / "a.jpg", None, 56)
