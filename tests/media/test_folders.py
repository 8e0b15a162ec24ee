import pytest

import edgeshot
from edgeshot.media import folders


def test_clutter_is_skipped_and_subfolders_are_entered(tmp_path):
    wanted = ["wave/B.MP4", "wave/a.mp4", "wave/day 2/c.mov"]
    clutter = [
        "wave/._a.mp4",
        "wave/Thumbs.db",
        "wave/@eaDir/a.mp4",
        "wave/a.AAE",
        ".git/a",
        "a.txt",
    ]
    for name in wanted + clutter:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "wave" / "loop").symlink_to(tmp_path / "wave")
    assert folders.classes_in(tmp_path) == {"wave": [tmp_path / name for name in wanted]}


def test_a_folder_of_nothing_says_so(tmp_path):
    with pytest.raises(edgeshot.MediaError, match="no subfolders"):
        folders.classes_in(tmp_path)
    (tmp_path / "wave").mkdir()
    with pytest.raises(edgeshot.MediaError, match="wave: no clips or pictures"):
        folders.classes_in(tmp_path)


def test_a_live_photo_is_its_still(tmp_path):
    names = ["IMG_0001.HEIC", "IMG_0001.MOV", "IMG_0002.MOV", "wave.jpg", "wave.mov"]
    for name in names:
        (tmp_path / name).touch()
    assert [file.name for file in folders.files_in(tmp_path)] == names[:1] + names[2:]
