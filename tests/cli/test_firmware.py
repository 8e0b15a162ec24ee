import cv2

import edgeshot
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums, marks


def test_export_emulate_and_import(run, saved, videos, tmp_path):
    assert run("export", saved, "--c", tmp_path / "lib").status == 0
    assert (tmp_path / "lib" / "src" / "edgeshot_model.c").exists()
    assert run("export", saved, "--c", tmp_path / "lib", "--recognise-only").status == 0
    config = (tmp_path / "lib" / "src" / "edgeshot_config.h").read_text()
    assert "#define EDGESHOT_RECOGNISE_ONLY" in config

    clip, board = videos / "wave" / "1.mkv", ["--ram", "4M", "--mhz", 600]
    [record] = run("simulate", saved, clip, *board, "--emulate", "--json").records
    assert (record["emulated"], record["fits"]) == (True, True)
    assert record["predictions"] == run("predict", saved, clip, "--json").records
    assert run("simulate", saved, clip, "--board", "pi4", "--emulate").fails_with("runs Python")

    model = edgeshot.load(saved)
    model.forget("walk")
    (tmp_path / "blob").write_bytes(edgeshot.to_blob(model))
    assert run("import", saved, tmp_path / "blob", tmp_path / "new").status == 0
    assert edgeshot.load(tmp_path / "new").labels == ["wave", "bend"]
    assert run("import", saved, tmp_path / "blob", saved).fails_with("not be replaced")


def test_import_says_which_examples_it_leaves_out(run, saved, tmp_path):
    model, blob = edgeshot.load(saved), tmp_path / "blob"
    blob.write_bytes(edgeshot.to_blob(model))
    assert "lacks" not in run("import", saved, blob, tmp_path / "whole").err
    model.forget("walk")
    blob.write_bytes(edgeshot.to_blob(model))
    assert "the chip does not, of walk;" in run("import", saved, blob, tmp_path / "part").err


def test_import_names_a_missing_blob(run, saved, tmp_path):
    result = run("import", saved, tmp_path / "absent", tmp_path / "new")
    assert result.fails_with("absent: cannot read")


def test_an_export_says_what_it_needs_and_what_fitting_cost(run, saved, videos, tmp_path):
    plain = run("export", saved, "--c", tmp_path / "lib").out
    assert all(words in plain for words in ("RAM    2", "Flash", "add --board"))
    fitted = run("export", saved, "--c", tmp_path / "lib", "--board", "stm32f411").out
    assert all(words in fitted for words in ("of 112.0 KiB", "movers", "whole frame"))
    [needs] = run("export", saved, "--c", tmp_path / "lib", "--ram", "64K", "--json").records
    assert needs["ram_bytes"] <= 64 * 1024
    assert run("export", saved, "--c", tmp_path / "lib", "--ram", "8K").fails_with(
        "smallest budget"
    )

    tried = [
        "simulate",
        saved,
        videos / "wave" / "1.mkv",
        "--board",
        "stm32f411",
        "--fit",
        "--json",
    ]
    [estimated], [measured] = run(*tried).records, run(*tried, "--emulate").records
    assert (measured["fits"], measured["predictions"]) == (True, estimated["predictions"])


def test_every_kind_is_emulated_with_the_same_keys(run, saved, videos, tmp_path):
    tick, photo = tmp_path / "tick.png", tmp_path / "meter.png"
    cv2.imwrite(str(tick), draw("tick"))
    cv2.imwrite(str(photo), drums(204_171))
    board, row = ["--board", "esp32s3"], ",".join(map(str, marks(6)))
    assert run("enroll", tmp_path / "p", "tick", tick, *board).status == 0
    assert run("enroll", tmp_path / "p", "tick", tick, *board).status == 0
    assert run("meter", tmp_path / "m", photo, "--row", row, "--digits", 6, *board).status == 0
    sources = {saved: videos / "wave" / "1.mkv", tmp_path / "p": tick, tmp_path / "m": photo}
    records = [
        run("simulate", *pair, *board, "--fit", "--emulate", "--json").records[0]
        for pair in sources.items()
    ]
    assert [each["predictions"][0]["label"] for each in records] == ["wave", "tick", "204171"]
    assert records[0].keys() == records[1].keys() == records[2].keys()
    assert "estimated from an RV32IMC" in run("simulate", tmp_path / "p", tick, "--emulate").out
