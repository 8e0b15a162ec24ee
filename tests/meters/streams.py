"""A watcher whose photos are only their counts."""

import json
import time

from edgeshot.kernels.layout import new_record
from edgeshot.meters.kernels import state
from edgeshot.meters.reading import Reading
from edgeshot.meters.saved import Marking
from edgeshot.meters.scale import Scale
from edgeshot.meters.watcher import MeterWatcher, Typed

WATER = Scale.checked(6, 0, "L", None, None)  # up to 7 counts a second
PLAIN = Scale.checked(6, 0, None, None, None)  # up to 1,000 an hour
MINUTE, HOUR, DAY = 60, 3600, 86_400


class Meter:
    def __init__(self, scale=PLAIN, every=1, marked=None):
        self.scale, self.every, self.seconds, self.events = scale, every, 0, []
        self.marking, self.typed = Marking(time.time_ns(), 1, marked), None
        self.watcher = MeterWatcher(self._read, scale, 0, self.marking)
        self._answer = new_record(state.Answer)[0]

    def _read(self, photo, gearing):
        """A count is read surely; (count,) is read in doubt; None is unknown."""
        count, score = (photo[0], 0.8) if isinstance(photo, tuple) else (photo, 1.0)
        answer, decimals = self._answer, self.scale.fraction * bool(self.scale.dials)
        answer["problem"] = state.DARK if count is None else state.READ
        answer["count"], answer["score"] = count or 0, score * state.FULL_SCORE
        value = count and count / 10**decimals
        return Reading(str(count), None, score, {}, value, [], None, [], decimals), answer

    def shows(self, *photos, seconds=0):
        """Each for that long. Returns the readings that this gives."""
        before = len(self.events)
        for photo in photos:
            for _ in range(max(round(seconds / self.every), 1)):
                self.seconds += self.every
                self.events += self.watcher.push(photo, round(1000 * self.seconds))
        return [event.value for event in self.events[before:]]

    def restarts(self, after=0, typed=None, marked=False, memory=None):
        memory = json.loads(json.dumps(memory or self.watcher.memory()))
        if typed is not None:
            self.typed = Typed(self.typed.id + 1 if self.typed else 1, typed)
        if marked:
            self.marking, self.typed = Marking(self.marking.at_ns + 1), None
        self.watcher = MeterWatcher(self._read, self.scale, 0, self.marking, self.typed)
        self.watcher.resume(memory, 1000 * after)

    @property
    def booked(self):
        return self.events[-1].total - self.events[0].total
