"""What differs between the kinds of model. Each kind's package has a `kind.py` with its record.

A record names its code in text, so that looking one up imports none of that code.
"""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import Any, Literal, NamedTuple

from edgeshot.errors import InputError

PACKAGES = "edgeshot.actions", "edgeshot.images", "edgeshot.meters"
Ability = Literal[
    "classes",  # it answers with the labels that were enrolled, and can start with none
    "readings",  # it reads a number from a marked picture, and has a `scale`
    "clips",  # an example is a clip, and not a picture
    "movers",  # its watcher has the `boxes` of what moves
    "capacity",  # it has room for a fixed number of examples
    "dictionary",  # it has atoms, to draw or to lend
    "mirroring",  # a class's mirror image counts, unless it is enrolled `one_way`
    "states",  # a label lasts while it is in view, and the closest can always be given
    "regions",  # it can look at several named parts of a frame
    "scenes",  # the empty scene shows it where things are
    "jobs",  # it `looks_for` states, things, defects or whole pictures, and has `questions`
    "training",  # enrolling trains networks, and reports its `progress`
    "generalization",  # it learns from unlabelled pictures
    "onnx",  # it has `export_onnx`
]


class Wording(NamedTuple):
    """How messages and the web page speak of a kind."""

    noun: str  # as in "a model of ..."
    background: str  # what `calibrate` counts
    marks: str  # the heading of what is marked on the picture
    label: str = "Its name"  # in the empty field for a label
    label_missing: str = "Name the class first."
    labels: str = "Classes"  # the heading of their list
    no_labels: str = "None yet."


class Kind(NamedTuple):
    name: str  # in model files, in `model.kind`, and after --kind
    recognizer: str  # "module:class". That class makes the kind's watcher and its saved form
    firmware: str  # the package in `edgeshot.firmware` that has its chip program
    plot: str  # the function in `edgeshot.cli.plots` that draws its explanation
    abilities: tuple[Ability, ...]
    words: Wording
    hands_free_seconds: int = 1  # for which the page records an example

    def as_json(self) -> dict[str, Any]:
        shown = "name", "abilities", "hands_free_seconds"
        return {key: getattr(self, key) for key in shown} | {"words": self.words._asdict()}


@cache
def kinds(ability: Ability | None = None) -> dict[str, Kind]:
    """Every kind, or those that have an ability, by name."""
    every = (resolve_name(f"{package}.kind:KIND") for package in PACKAGES)
    return {kind.name: kind for kind in every if not ability or ability in kind.abilities}


def kind_of(model: Any) -> Kind:
    """The record of a model's kind. It refuses anything that is not a model."""
    try:
        return kinds()[model.kind]
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"a model is wanted, not this {type(model).__name__}; open a file with edgeshot.load"
        ) from None


def has(model: object, ability: Ability) -> bool:
    """Whether a model's kind has an ability. None has none."""
    return model is not None and ability in kind_of(model).abilities


def require(model: object, ability: Ability, asked: str) -> None:
    """Refuse what was `asked`, a command or an option, unless the model has the ability for it."""
    if not has(model, ability):
        others = " or ".join(kind.words.noun for kind in kinds(ability).values())
        own = kind_of(model).words.noun
        raise InputError(f"{asked} is for models of {others}, and this is a model of {own}")
