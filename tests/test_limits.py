"""Past a limit, a refusal, under a cap on memory and time. Within them, a Pi Zero 2's memory."""

import struct
import zlib

import pytest
from PIL import Image

from benchmarks import process
from edgeshot import store
from edgeshot.synthetic.marks import draw
from tools.fuzz_models import with_checksum

CAP_MIB, CAP_SECONDS = 512, 60


def png(side):
    """A grey square of zeros, a thousand times smaller than its pixels."""

    def chunk(content):
        return struct.pack(f">I{len(content)}sI", len(content) - 4, content, zlib.crc32(content))

    head = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    parts = head, b"IDAT" + zeros(side * (side + 1)), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, parts))


def zeros(count):
    """Compressed; at least `count` of them. After a full flush, a block can be repeated."""
    deflater, block = zlib.compressobj(), bytes(1 << 20)
    first, rest = (deflater.compress(block) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + rest * (count >> 20)


def model_claiming(size):
    return with_checksum(store.HEAD.pack(store.MAGIC, 1, size) + zeros(4 << 30))


@pytest.fixture
def folder(saved, picture_model):
    picture_model.save(saved.with_name("marks"))
    Image.fromarray(draw("tick")).save(saved.with_name("tick.png"))
    return saved.parent


@pytest.mark.parametrize(
    ("content", "call", "cause"),
    [
        (lambda: png(40_000), "predict marks file", "limit of 120 megapixels"),
        (lambda: png(12_000), "enroll marks a file", "limit of 120 megapixels"),
        (lambda: png(16_000), "predict room.edgeshot file", "67 megapixels"),
        (
            lambda: b"YUV4MPEG2 W16000 H16000 F25:1 C444\nFRAME\n" + bytes(999),
            "predict room.edgeshot file",
            "67 megapixels",
        ),
        (lambda: model_claiming(4 << 30), "info file", "limit of 1,024 MiB"),
        (lambda: model_claiming(1000), "info file", "damaged"),
        (bytes, f"enroll marks {'x' * 256} tick.png", "at most 255 characters"),
    ],
    ids=["huge picture", "large picture", "frame", "raw frame", "model", "lying model", "label"],
)
def test_too_large_a_thing_is_refused(folder, content, call, cause):
    (folder / "file").write_bytes(content())
    done = process.run(folder, call, CAP_MIB, CAP_SECONDS)
    assert (done.status, len(done.messages.splitlines())) == (1, 1)
    assert cause in done.messages


def test_too_many_classes_are_refused(folder):
    for index in range(4097):
        (folder / "classes" / str(index)).mkdir(parents=True)
        (folder / "classes" / str(index) / "a.png").symlink_to(folder / "tick.png")
    done = process.run(folder, "enroll new --from classes", CAP_MIB, CAP_SECONDS)
    assert "at most 4,096 classes" in done.messages


@pytest.mark.parametrize("crop", ["0,0,1,1", "0.5,0.5,0.05,0.05"])
def test_a_phones_largest_photo_takes_half_of_a_pi_zero(folder, crop):
    sideways = Image.Exif()
    sideways[0x0112] = 6
    Image.new("RGB", (8000, 6000), "teal").save(folder / "photo.jpg", exif=sideways)
    done = process.run(folder, f"predict marks photo.jpg --crop {crop}")
    assert done.status == 0
    assert done.peak_mib < 256
