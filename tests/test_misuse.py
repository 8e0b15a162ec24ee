"""Whatever a caller gets wrong, the error is edgeshot's, and says what is wanted."""

import io

import numpy as np
import pytest
from PIL import Image

import edgeshot
from edgeshot.synthetic.marks import draw
from tests.support import figure


def cut_picture():
    file = io.BytesIO()
    Image.fromarray(draw("tick")).save(file, "PNG")
    return Image.open(io.BytesIO(file.getvalue()[:999]))


# Each takes a model of actions and a model of pictures.
MISUSES = {
    "edgeshot.load": [
        lambda a, p: edgeshot.evaluate("room.edgeshot", "clips"),
        lambda a, p: edgeshot.export_c("room.edgeshot", "out"),
        lambda a, p: edgeshot.to_blob("room.edgeshot"),
        lambda a, p: edgeshot.emulate("room.edgeshot", [], "rp2040"),
        lambda a, p: edgeshot.ActionRecognizer(borrow="room.edgeshot"),
    ],
    "not a blob": [lambda a, p: edgeshot.from_blob(p, b"")],
    "a blob is bytes": [lambda a, p: edgeshot.from_blob(a, "blob.bin")],
    "threading.Event": [lambda a, p: next(edgeshot.watch(a, figure("wave"), stop=bool))],
    "width, height": [
        lambda a, p: edgeshot.Video("a.yuv", size=640),
        lambda a, p: edgeshot.Video("a.yuv", size="640x480"),
        lambda a, p: next(edgeshot.watch(a, "-", size="640x480")),
    ],
    "uint8": [
        lambda a, p: a.watcher().push(np.zeros((8, 8, 3)), 0),
        lambda a, p: p.watcher().push(np.zeros((8, 8, 1), np.uint8), 0),
    ],
    "number of milliseconds": [
        lambda a, p: a.watcher().push(np.zeros((8, 8), np.uint8), float("nan")),
        lambda a, p: p.watcher().push(np.zeros((8, 8), np.uint8), "12"),
        lambda a, p: a.watcher().close(None),
    ],
    "too long": [
        lambda a, p: a.enroll("a", "x" * 300),
        lambda a, p: p.enroll("a", "x" * 300),
        lambda a, p: a.save("x" * 300),
    ],
    "path is empty": [lambda a, p: p.calibrate(""), lambda a, p: a.predict("")],
    "truncated": [lambda a, p: p.predict(cut_picture())],
    "not inside the frame": [lambda a, p: setattr(p, "crop", (0, 0, 2, 2))],
    "put it in a list": [lambda a, p: edgeshot.ImageClassifier().fit("a.png", list("abcde"))],
}


@pytest.mark.parametrize("words", MISUSES)
def test_the_error_says_what_is_wanted(model, picture_model, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for misuse in MISUSES[words]:
        with pytest.raises(edgeshot.EdgeshotError, match=words):
            misuse(model, picture_model)
