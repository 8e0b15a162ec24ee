"""The contents of an older format version, as the present one holds them."""

from __future__ import annotations

from edgeshot.store.container import Contents

RENAMED: dict[str, str] = {
    "lesson": "training_patches",
    "views": "scales",
    "leaders": "centroids",
    "steadiness": "self_similarity",
    "owners": "class_ids",
}


def migrate(version: int, contents: Contents) -> Contents:
    facts, arrays = contents
    if version > 1 or facts["kind"] != "actions":
        return contents
    choices = {RENAMED.get(name, name): value for name, value in dict(facts["choices"]).items()}
    arrays = {RENAMED.get(name, name): array for name, array in arrays.items()}
    return Contents(facts | {"choices": choices}, arrays)
