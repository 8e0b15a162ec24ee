"""Actions, as a kind of model."""

from edgeshot.model.kind import Kind, Wording

KIND = Kind(
    name="actions",
    recognizer="edgeshot.actions.recognizer:ActionRecognizer",
    firmware="actions",
    plot="explain_action",
    abilities=("classes", "clips", "movers", "capacity", "dictionary", "mirroring"),
    words=Wording("actions", background="passage", marks="Crop"),
    hands_free_seconds=4,
)
