"""Every failure that a user can cause. Each message is one line that names the cause."""


class EdgeshotError(Exception):
    """The base of all of edgeshot's errors."""


class InputError(EdgeshotError, ValueError):
    """An argument that cannot be used: a label, a crop, an array, a recipe."""


class MediaError(EdgeshotError):
    """A file or folder that cannot be read, whole, as footage."""


class NoMotionError(EdgeshotError):
    """An example in which nothing moves."""


class EmptyModelError(EdgeshotError):
    """A prediction was asked of a model with no classes."""


class ModelFullError(EdgeshotError):
    """The model holds as many examples as its capacity allows."""


class ModelFileError(EdgeshotError):
    """A model file that cannot be read, or must not be replaced."""


class BudgetError(EdgeshotError):
    """A budget that is unknown, or too small for what was asked."""


def missing_extra(job: str, extra: str) -> EdgeshotError:
    return EdgeshotError(
        f"{job} needs the extra '{extra}'; in edgeshot's folder, run: pip install \".[{extra}]\""
    )
