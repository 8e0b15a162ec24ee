import warnings

from matplotlib.figure import Figure

from edgeshot.cli import plots


def test_a_script_that_the_usual_font_lacks_is_drawn_in_another(tmp_path):
    figure = Figure()
    figure.suptitle("wave \N{HIRAGANA LETTER NO}")  # of matplotlib's own fonts, only STIX has it
    plots._save(figure, tmp_path / "a.png")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # of a missing glyph
        figure.savefig(tmp_path / "b.png")
    assert len(figure.texts[0].get_fontfamily()) == 2
