"""What every kind of model has on a chip, whose C structs are generated from these."""

from __future__ import annotations

import numpy as np

from edgeshot.kernels.layout import field

LABEL_BYTES = 22  # for the label of a class that is first enrolled on a chip, with its final zero
NOT_EXPORTED = 0xFFFF
# The modes, as width and height, in which cameras show their whole view. A square one is a crop.
QQVGA, QVGA, VGA = SENSOR_SIZES = (160, 120), (320, 240), (640, 480)
BY_ROWS = "Its RAM has no room for a whole frame, so push each row as it comes."
LOAN_BYTES = 16  # where an arena in PSRAM notes the memory that it is lent: two pointers
ROW_PIXELS = 640  # the widest row in colour that a chip has room to convert


class Label:
    """A class's label on a chip."""

    exported: int = field("<u2", doc="Its index among the labels in flash, or NOT_EXPORTED.")
    text: np.ndarray = field("S1", LABEL_BYTES, doc="The label, if it is not in flash.")


class Frame:
    """The frame that is arriving on a chip, a row at a time."""

    time_ms: int = field("<u4", doc="When it was taken.")
    format: int = field("<i4", doc="An `edgeshot_format`.")
    next_row: int = field("<i4", doc="The row that comes next.")
    rows_left: int = field("<i4", doc="The rows still to come; 0 between frames.")
    left: int = field("<i4", doc="The crop's first column.")
    top: int = field("<i4", doc="The crop's first row.")
    width: int = field("<i4", doc="The crop's width.")
    height: int = field("<i4", doc="The crop's height.")


class Shell:
    """The end of each kind's arena, which only C uses. The kind adds `learnt`, and the rest."""

    labels: Label = field(Label, "CAPACITY", doc="One for each class.", for_learning=True)
    frame: Frame = field(Frame, doc="The frame that is arriving.")
    purpose: int = field("<u4", doc="What the frames are for.")
    region: int = field("<u4", doc="The crop that it looks at.")
    source: np.ndarray = field("u1", 16, doc="How to read the last blob again.", for_learning=True)
    trailer_offset: int = field("<u4", doc="Where that blob's trailer is.", for_learning=True)
    sequence: int = field("<u4", doc="Of the next blob.", for_learning=True)
    base_state: int = field(
        "<u4", doc="The model's last state before the chip changed it.", for_learning=True
    )
    is_learning: int = field("u1", doc="1 while slices remain.", for_learning=True)
    is_unsaved: int = field("u1", doc="1 while a new record fills the arena.", for_learning=True)
    has_carried: int = field("u1", doc="1 if it holds all of an old blob.", for_learning=True)
    ready: int = field("<u4", doc="A mark that `edgeshot_init` has been called.")
