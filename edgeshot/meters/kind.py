"""A meter, as a kind of model."""

from edgeshot.model.kind import Kind, Wording

KIND = Kind(
    name="meter",
    recognizer="edgeshot.meters.reader:MeterReader",
    firmware="meter",
    plot="explain_meter",
    abilities=("readings", "generalization"),
    words=Wording(
        "a meter",
        background="photo",
        marks="The meter's marks",
        label="Its reading",
        label_missing="Type the reading first.",
        labels="Readings that it was taught",
        no_labels="None. It needs one only if it misreads.",
    ),
)
