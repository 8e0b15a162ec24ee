import edgeshot


def test_export_emulate_and_import(run, saved, videos, tmp_path):
    assert run("export", saved, "--c", tmp_path / "lib").status == 0
    assert (tmp_path / "lib" / "src" / "edgeshot_model.c").exists()
    assert run("export", saved, "--c", tmp_path / "lib", "--recognise-only").status == 0
    config = (tmp_path / "lib" / "src" / "edgeshot_config.h").read_text()
    assert "#define EDGESHOT_RECOGNISE_ONLY" in config

    clip, board = videos / "wave" / "1.mkv", ["--ram", "1M", "--mhz", 400]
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
