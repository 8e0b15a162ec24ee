"""What people come to the page to do, and the model that each of those needs."""

from __future__ import annotations

from typing import Any, NamedTuple

from edgeshot.actions.kind import KIND as ACTIONS
from edgeshot.images.job import DEFECTS, STATES, THINGS
from edgeshot.images.kind import KIND as PICTURES
from edgeshot.meters.kind import KIND as METER


class Job(NamedTuple):
    title: str
    such_as: str
    kind: str
    looks_for: str | None = None


JOBS = {
    "gesture": Job("A gesture", "a wave that switches a lamp", ACTIONS.name),
    "state": Job("A state", "a gate that is open or shut", PICTURES.name, STATES),
    "thing": Job("A thing", "a parcel, anywhere in view", PICTURES.name, THINGS),
    "defect": Job("A defect", "a part unlike the good ones", PICTURES.name, DEFECTS),
    "meter": Job("A meter", "its digits and dials", METER.name),
}


def job_of(model: Any) -> str | None:
    """None for a model of whole pictures, which the page can teach but does not make."""
    own = model.kind, getattr(model, "looks_for", None)
    return next((name for name, job in JOBS.items() if (job.kind, job.looks_for) == own), None)
