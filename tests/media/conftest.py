import subprocess

import pytest

from tests.support import need_program


@pytest.fixture
def encode(videos, tmp_path):
    """Has ffmpeg write a file from a clean clip of 50 frames, at 25 a second."""

    def encode(name, options, source=videos / "wave" / "1.mkv", input_options=""):
        command = [need_program("ffmpeg"), "-v", "error", *input_options.split()]
        command += ["-i", source, *options.split()]
        if "pipe:" in options:
            (tmp_path / name).write_bytes(subprocess.check_output(command))
        else:
            subprocess.check_call([*command, tmp_path / name])
        return tmp_path / name

    return encode
