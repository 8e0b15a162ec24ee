import cv2
import numpy as np
import pytest

from edgeshot import ImageRecognizer
from tests.images.rooms import box_at, part, room, showing


@pytest.fixture
def photo(tmp_path):
    def write(name, picture):
        cv2.imwrite(str(path := tmp_path / f"{name}.png"), picture[..., ::-1])
        return path

    return write


def test_a_box_teaches_a_thing_and_the_answer_has_one(run, photo, tmp_path):
    path, box = tmp_path / "m", ",".join(map(str, box_at(70, 80)))
    taught = run("enroll", path, "tick", photo("a", showing("tick", (70, 80))), "--box", box)
    assert "It looks for things" in taught.out
    moved = photo("b", showing("tick", (130, 110)))
    [record] = run("predict", path, moved, "--json", "--explain", tmp_path / "seen.png").records
    assert (record["label"], record["box"]) == ("tick", pytest.approx(box_at(130, 110), abs=0.05))
    assert run("enroll", path, "tick", moved, "--box", "0,0,2,2").status == 2


def test_the_job_is_said_and_can_be_set(run, photo, tmp_path):
    path = tmp_path / "m"
    run("enroll", path, "shut", photo("a", room()))
    second = run("enroll", path, "open", photo("b", showing("ring", (160, 120))), "--json")
    assert second.records[0]["looks_for"] == "states"
    for asked, job in (("whole", "whole"), ("auto", "states")):
        assert run("set", path, "--looks-for", asked).status == 0
        assert run("info", path, "--json").records[0]["looks_for"] == job
    assert "states" in run("set", path, "--looks-for", "cats").err


def test_it_asks_only_about_pictures_that_it_does_not_hold(run, photo, tmp_path):
    path, good = tmp_path / "m", [photo(seed, part(seed)) for seed in range(8)]
    run("enroll", path, "good", *good[:5], "--looks-for", "defects")
    odd = photo("odd", part(11, "hole"))
    asked = [each["source"] for each in run("questions", path, *good, odd, "--json").records]
    assert sorted(asked) == sorted(map(str, [*good[5:], odd]))
    assert run("questions", path, good[0], odd, "--count", "1").out.startswith(f"{odd}: unknown")


@pytest.mark.parametrize("how", ["--fit", "--emulate"])
def test_simulate_answers_for_each_region_and_counts_them_all(run, photo, tmp_path, how):
    path, shut, opened = tmp_path / "m", room(), showing("ring", (160, 120))
    model = ImageRecognizer(looks_for="states")
    model.enroll_many({"shut": [shut], "open": [opened]})
    model.save(whole := tmp_path / "whole")
    model.set_region("left", (0, 0, 0.5, 1))
    model.set_region("right", (0.5, 0, 0.5, 1))
    model.save(path)
    (bad := tmp_path / "bad.png").write_text("no picture")
    both = photo("both", np.hstack([opened, shut]))
    done = run("simulate", path, both, bad, "--board", "esp32", how, "--json")
    [record] = done.records
    answers = [(each["region"], each.get("label")) for each in record["predictions"]]
    assert answers == [("left", "open"), ("right", "shut"), ("left", None), ("right", None)]
    assert (done.status, done.err.count("bad.png")) == (1, 1)
    [one] = run("simulate", whole, both, "--board", "esp32", how, "--json").records
    assert record["stages"]["features"] == pytest.approx(2 * one["stages"]["features"], rel=0.15)
