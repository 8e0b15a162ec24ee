"""What a stream of readings has shown so far. A count is a reading in units of its last digit."""

from __future__ import annotations

from edgeshot.kernels.layout import field


class Limits:
    """What one meter can do."""

    counts: int = field("<i8", doc="After which it rolls over.")
    most_an_hour: int = field("<i8", doc="In counts; 0 is no limit.")
    self_test: int = field("<i8", doc="The count of all eights, or one that is never shown.")
    may_fall: int = field("<i4", doc="1 if it can go down.")
    play: int = field("<i4", doc="The counts by which it may seem to fall while it stands still.")


class Track:
    """Counts that continue one another."""

    count: int = field("<i8", doc="The latest.")
    step: int = field("<i8", doc="The last change; at first, the leap from the count before it.")
    seen_ms: int = field("<u4", doc="From its first photo to its last.")
    steady_ms: int = field("<u4", doc="How much of that is since the last change.")
    unseen_ms: int = field("<u4", doc="Since its last photo.")
    photos: int = field("u1", doc="Up to LONGEST_RUN.")
    large_steps: int = field("u1", doc="Since it last paused, up to PROVING_STEPS.")
    unused: int = field("<u2", doc="So that it has no padding.")


class History:
    """A chip's blob holds these bytes as they lie here."""

    trusted: Track = field(Track, doc="It ends with the last reading that was given, or taught.")
    rival: Track = field(Track, doc="Readings that do not continue that one.")
    latest: int = field("<i8", doc="The last count that was read, given or not.")
    watched_ms: int = field("<u4", doc="On a chip, the time of the last photo that was watched.")
    is_rival_possible: int = field("u1", doc="1 if the meter could have reached the rival.")
    blanks: int = field("u1", doc="The leading ones of a display that are believed.")
    dark_photos: int = field("u1", doc="That must still show more of them, before those are too.")
    gearing: int = field("u1", doc="The last that a photo proved.")
    mid_turn: int = field("<u4", doc="A bit for each of the last different readings.")
    counts: int = field("u1", doc="How many of those there are.")
    has_rival: int = field("u1", doc="1 while `rival` is set.")
    turns_evenly: int = field("u1", doc="1 if the last drum does.")
    has_trusted: int = field("u1", doc="1 once `trusted` is set.")


class Doubts:
    """The rest of the history, which does not outlast a restart."""

    former: Track = field(Track, doc="Which the count left by a large step; else its step is 0.")
    below: Track = field(Track, doc="The nearest other screen. Its photos are ended rivals.")
    above: Track = field(Track, doc="The same.")
