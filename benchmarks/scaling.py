"""Time and peak memory: at a usual size and ten times it, and for the largest usual files."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import ExifTags, Image

from benchmarks import process
from benchmarks.harness import print_table
from benchmarks.samples import FPS, write_pictures, write_video
from edgeshot.synthetic.figures import MOVES
from edgeshot.synthetic.marks import draw

JOBS = {
    "Enroll 6 minutes of video": f"enroll a{{n}} wave {{n}}.mjpeg --fps {FPS}",
    "Predict it": f"predict a1 {{n}}.mjpeg --fps {FPS}",
    "Calibrate on it": f"calibrate a{{n}} {{n}}.mjpeg --fps {FPS}",
    "Enroll 100 classes of actions": f"enroll m{{n}} --from moves{{n}} --capacity 1000 --fps {FPS}",
    "Evaluate them": f"evaluate m{{n}} moves{{n}} --fps {FPS}",
    "Forget one": "forget m{n} 0",
    "Enroll 20 classes of pictures": "enroll p{n} --from classes{n}",
    "Predict 100 pictures with them": "predict p{n} pool1/0",
    "Export them": "export p{n} --onnx {n}.onnx",
    "Enroll 2,000 pictures": "enroll all{n} --from pool{n}",
    "Predict 2,000 pictures": "predict p1 pool{n}",
    "Generalize from 2,000 pictures": "generalize g{n} pool{n}",
}
LARGEST = {
    "A 48-megapixel JPEG, stored sideways": "enroll big a 48.jpg",
    "The same, progressive": "enroll big a progressive.jpg",
    "A twentieth of its side, as a crop": "predict big progressive.jpg --crop .5,.5,.05,.05",
    "A 48-megapixel PNG": "enroll big a 48.png",
    "An hour of 720p H.264, at 10 frames a second": "enroll long wave hour.mp4",
    "Two seconds of 1080p H.264, at 30": "enroll long wave 1080.mp4",
    "Two seconds of 4K 10-bit HEVC, at 60": "enroll long wave 4k.mov",
}
WARM_UPS = (  # so that no job is timed while it compiles
    "enroll warm --from moves1 --capacity 1000",
    "predict warm hop.mjpeg",
    "calibrate warm hop.mjpeg",
)


def cost(folder: Path, call: str) -> process.Run:
    done = process.run(folder, call)
    if done.status:
        raise SystemExit(f"{call}: {done.messages}")
    return done


def at_both_sizes(folder: Path) -> Iterator[list[object]]:
    for move in MOVES:
        write_video(folder / f"{move}.mjpeg", move)
    for n in (1, 10):
        write_video(folder / f"{n}.mjpeg", "wave", 180 * n)
        write_pictures(folder / f"classes{n}", 20 * n, 1)
        write_pictures(folder / f"pool{n}", 20, 100 * n)
        for index in range(100 * n):
            (own := folder / f"moves{n}" / str(index)).mkdir(parents=True)
            (own / "a.mjpeg").symlink_to(folder / f"{list(MOVES)[index % len(MOVES)]}.mjpeg")
        write_pictures(folder / f"five{n}", 5, 1)
        cost(folder, f"enroll g{n} --from five{n}")
    for call in WARM_UPS:
        cost(folder, f"{call} --fps {FPS}")
    cost(folder, "forget warm 0")
    for name, call in JOBS.items():
        yield [name, *(cost(folder, call.format(n=n)) for n in (1, 10))]


def largest(folder: Path) -> Iterator[list[object]]:
    photo, sideways = Image.fromarray(draw("tick")).resize((8000, 6000)), Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    photo.save(folder / "48.jpg", exif=sideways)
    photo.save(folder / "progressive.jpg", exif=sideways, progressive=True)
    photo.save(folder / "48.png", compress_level=1)
    write_video(folder / "short.mjpeg", "wave")
    for arguments in (
        f"-r {FPS} -i short.mjpeg -vf scale=1280:720,setsar=1 -pix_fmt yuv420p 720.mp4",
        "-stream_loop 1799 -i 720.mp4 -c copy hour.mp4",
        "-i 720.mp4 -s 1920x1080 -r 30 1080.mp4",
        "-i 720.mp4 -s 3840x2160 -r 60 -c:v libx265 -preset ultrafast -pix_fmt yuv420p10le 4k.mov",
    ):
        subprocess.run(["ffmpeg", *arguments.split()], cwd=folder, check=True, capture_output=True)
    for name, call in LARGEST.items():
        yield [name, cost(folder, call)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        print_table(["Job", "That size", "Ten times it"], at_both_sizes(Path(name)))
        print_table(["Job", "Time and peak memory"], largest(Path(name)))
