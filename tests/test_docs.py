"""The docs' examples run, in order, in a folder of the files that they name.

A block fenced as `sh` or `python` is run. One fenced as `console` needs a camera or a board.
"""

import re
import shlex
import shutil

import cv2
import numpy as np
import pytest

from benchmarks.data import ROOT
from edgeshot.cli.app import main
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums, with_dials
from tests.images.rooms import part, room, showing
from tests.support import figure, stream_of, write_video

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(scope="module")
def files(tmp_path_factory, videos):
    folder = tmp_path_factory.mktemp("docs")
    shutil.copytree(videos, folder / "clips")
    clips = {"wave": figure("wave"), "bend": figure("bend"), "new": figure("wave", 3)}
    clips |= {"passers-by": figure("run"), "hall": stream_of(clips["new"])}
    for name, clip in clips.items():
        write_video(folder / f"{name}.mp4", clip.frames)
    pictures = {"tick": draw("tick"), "cross": draw("cross"), "new": draw("tick", 1)}
    write_video(folder / "cellar.mkv", [drums(204_171), drums(204_173)], fps=1)
    pictures |= {"first": drums(204_171), "later": drums(204_203), "day/1": drums(204_188)}
    pictures["dials"] = with_dials(2473.45675)
    pictures["pair"] = np.hstack([draw("tick", 2), draw("cross", 2)])
    pictures |= {"shut": room(), "empty": room(), "open": showing("ring", (160, 120))}
    pictures |= {"parcel": showing("tick", (70, 80)), "yard": showing("tick", (130, 110))}
    pictures |= {f"good-parts/{n}": part(n) for n in range(5)} | {"stained": part(11, "stain")}
    pictures["other-things/1"] = draw("star")
    pictures |= {f"unlabelled/{m}{n}": draw(m, n) for m in ("tick", "cross") for n in range(3, 9)}
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(folder / f"{name}.png"), picture)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run_and_the_links_lead_somewhere(page, files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    text, names = page.read_text(), {}
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in code.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "edgeshot"
            with pytest.raises(SystemExit) as stop:
                main(arguments)
            assert stop.value.code == 0, line
