"""What the watchers make of the newest frame, as the page shows it."""

from __future__ import annotations

from typing import Any

from edgeshot.images.defects.patches import FEWEST_GOOD
from edgeshot.live.watching import Monitor
from edgeshot.live.web.jobs import job_of
from edgeshot.meters.reading import MENDED_BY_MARKING
from edgeshot.meters.watcher import MeterWatcher
from edgeshot.model.kind import has


def sights_of(monitor: Monitor) -> dict[str, Any]:
    scores: dict[str, float] = {}
    for watcher in monitor.watchers:
        scores |= {k: max(score, scores.get(k, 0)) for k, score in watcher.scores.items()}
    seeing = sorted(monitor.in_view, key=lambda start: -scores.get(str(start.label), 0))
    return {
        "scores": list(scores.items()),
        "seeing": list(dict.fromkeys((start.label, start.region) for start in seeing)),
        "reading": _reading(monitor),
        "found": _found(monitor),
    }


def _found(monitor: Monitor) -> list[dict[str, Any]]:
    """Where each thing is that it names, or the worst part of what is not good."""
    job, found = job_of(monitor.model) if monitor.model else None, []
    if job == "defect" and sum(monitor.model.example_counts().values()) < FEWEST_GOOD:  # type: ignore[union-attr]
        return []
    for watcher in monitor.watchers:
        seen = getattr(watcher, "prediction", None)
        if seen and seen.box and (seen.label is None) == (job == "defect"):
            found.append({"box": seen.box, "label": seen.label})
    return found


def _reading(monitor: Monitor) -> dict[str, Any] | None:
    """What a meter's newest photo reads, or why it has no reading."""
    model: Any = monitor.model
    watcher = next(iter(monitor.watchers), None)
    is_meter = has(model, "readings")
    if not (is_meter and isinstance(watcher, MeterWatcher) and (reading := watcher.reading)):
        return None
    digits = "".join(each.label or "?" for each in (*reading.digits, *reading.dials))
    remedy = ". If it stays so, mark it again" * (reading.problem in MENDED_BY_MARKING)
    problem = reading.problem and reading.problem + remedy
    if held_back := watcher.held_back:
        problem = f"held back, since {held_back.replace('enroll', 'teach')}"
    return {
        "shown": model.scale.shown(reading.label or digits, reading.decimals),
        "problem": problem,
        "rate": watcher.flow.rate,
        "rate_unit": model.scale.rate_unit,
        "leak": watcher.flow.is_leaking,
    }
