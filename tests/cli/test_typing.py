"""Arguments as people type them, rightly and wrongly."""

import cv2
import pytest

import edgeshot
from edgeshot.media.crop import as_crop
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import display, marks
from tests.support import Outcome

SECRET = "s3cret"
MISTYPED = [
    f"rtsp//admin;{SECRET}@127.0.0.1:1",
    f"admin:{SECRET}@127.0.0.1:1/stream",
    f"rtsp:/admin:{SECRET}@127.0.0.1:1/stream",
    f"rtsp//admin:{SECRET}@127.0.0.1:1",
    f"rtsp:\\\\admin:{SECRET}@127.0.0.1:1",
    f"rtsp: //admin:my {SECRET}@127.0.0.1:1",
    f"rstp://admin:{SECRET}@127.0.0.1:1",
    f" rstp://admin:{SECRET}@127.0.0.1:1",
    f"rstp://admin:{SECRET}",
    f"127.0.0.1:1/snap.cgi?user=admin&p={SECRET}",
    f"127.0.0.1:1/user=admin_password={SECRET}_channel=1",
]


@pytest.fixture
def folder(picture_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    picture_model.save("m")
    cv2.imwrite("a.png", draw("ring", 1))
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "0.25,0.5,0.125,0.07",
        " 0.25 0.5  0.125 0.07 ",
        "(0.25, 0.5), (0.125, 0.07)",
        "[.25; .5; .125; .07]",
        "25%,50 %,12.5%,7%",
        "0,25; 0,5; 0,125; 0,07",
        "0,25, 0,5, 12,5%, 0,07",
    ],
)
def test_four_fractions_in_any_usual_form(text):
    assert as_crop(text) == (0.25, 0.5, 0.125, 0.07)


@pytest.mark.parametrize("text", ["0,0,1", "0,0,0,5,1", "0,0,50,50", "0,0,%,1", "0,0,nan,1"])
def test_what_is_no_crop_is_refused(text):
    with pytest.raises(edgeshot.InputError, match="crop"):
        as_crop(text)


def test_fractions_with_spaces_need_no_quotes(run, folder):
    assert run("predict", "m", "--crop", "0,", "0,", "100%,", "1", "a.png").out.count("ring") == 1
    assert run("region", "m", "left", 0, 0, "50%", 1, "--json").records == [
        {"regions": {"left": [0, 0, 0.5, 1]}}
    ]


def test_a_negative_reading_is_no_option(run, folder):
    cv2.imwrite("cold.png", display("  -5"))
    row = [f"{100 * each}%" for each in marks(4)]
    assert run("meter", "t", "cold.png", "--row", *row, "--digits", 4, "--unit", "C").status == 0
    assert run("enroll", "t", "-5", "cold.png", "--json").records[0]["examples"] == 1
    assert run("rename", "t", "-5", "\N{MINUS SIGN}6", "--json").records[0]["labels"] == ["-006"]
    assert run("forget", "t", "-6", "--jsno").status == 2
    assert edgeshot.load("t").labels == ["-006"]
    assert run("forget", "t", "-6").status == 0


def is_refused_in_silence(outcome: Outcome):
    return outcome.status != 0 and outcome.err and SECRET not in outcome.out + outcome.err


@pytest.mark.parametrize("url", MISTYPED)
def test_a_mistyped_url_is_never_shown(run, folder, url):
    calls = [
        ("watch", "m", url),
        ("watch", url, "a.png"),
        ("watch", "m", "a.png", url),
        ("watch", "m", "a.png", f"--fps={url}"),
        ("watch", "m", "https://127.0.0.1:1", "--ca", url),
        ("predict", "m", url, "--json"),
        ("predict", "m", "a.png", "--crop", url),
        ("enroll", "m", "ring", url),
        ("serve", "m", url, "--port", 0),
        ("run", url),
    ]
    for call in calls:
        assert is_refused_in_silence(run(*call)), call
    model = edgeshot.load("m")
    for call in (model.predict, edgeshot.load, lambda url: next(edgeshot.watch(model, url))):
        with pytest.raises(edgeshot.EdgeshotError) as error:
            call(url)
        assert SECRET not in str(error.value)


@pytest.mark.parametrize(
    "url",
    [
        f"rtsp://admin:my {SECRET} word@127.0.0.1:1",
        f"rtsp:// admin:{SECRET}@127.0.0.1:1",
        f"rtsp://admin:p@ss {SECRET}@127.0.0.1:1",
        f"http://127.0.0.1:1/snap?user=admin&pwd= {SECRET}",
    ],
)
def test_a_url_that_the_shell_split_is_never_shown(run, folder, url):
    for command in ("watch", "predict"):
        assert is_refused_in_silence(outcome := run(command, "m", *url.split()))
        assert "in quotes" in outcome.err


@pytest.mark.parametrize("url", [*MISTYPED, f"rtsp://admin:{SECRET}@127.0.0.1:1"])
def test_a_url_under_the_wrong_key_is_never_shown(run, folder, url):
    camera = "[cameras.hall]\nmodel = 'm'\nsource = 'a.png'\n"
    for text in (
        f"[cameras.hall]\nmodel = '{url}'\nsource = 'm'",
        f"mqtt_ca = '{url}'\n{camera}",
        f"{camera}ca = '{url}'",
        f"{camera}crops = ['{url}']",
        f"{camera}size = ['{url}', 1]",
        f"{camera}url = '{url}'",
        f"{camera}'{url}' = 1",
        camera.replace("hall", f"'{url}'"),
    ):
        (folder / "c.toml").write_text(text)
        assert is_refused_in_silence(run("run", "c.toml")), text


def test_a_file_that_only_looks_like_a_url_keeps_its_name(run, folder):
    (folder / "a.png").rename(name := "12:30@door&a=1.png")
    assert run("predict", "m", name).out.startswith(f"{name}: ring")
