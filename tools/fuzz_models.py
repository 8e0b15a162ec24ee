"""Fuzz the model reader: a file is refused with a `ModelFileError`, or else it works.

    python -m tools.fuzz_models SECONDS

A checksum stops random damage, so the fixtures are changed and then given a new checksum: a fact,
an array, the index of arrays, the text of the header, or the compressed bytes.
"""

from __future__ import annotations

import copy
import hashlib
import json
import random
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

import edgeshot
from edgeshot import store
from edgeshot.store.container import version_of
from edgeshot.synthetic.figures import render
from edgeshot.synthetic.marks import draw
from edgeshot.synthetic.meters import drums

FIXTURES = sorted((Path(__file__).parents[1] / "tests" / "fixtures").glob("*.edgeshot"))
ODD: list[Any] = [None, True, -1, 0, 1, 2, 7, 4096, 2**31, 10**30, 0.5, float("nan"), float("inf")]
ODD += ["", "x", "\ud800", [], [0], ["a", "a"], {}, {"a": 1}]
EXAMPLES = {
    "meter": drums(204_171),
    "actions": render("wave", seconds=0.6, size=(90, 72)),
    "images": draw("tick"),
}


def change_fact(tree: Any, dice: random.Random) -> None:
    key = dice.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    if isinstance(tree[key], dict | list) and tree[key] and dice.random() < 0.85:
        change_fact(tree[key], dice)
    elif dice.random() < 0.1:
        del tree[key]
    else:
        tree[key] = copy.deepcopy(dice.choice(ODD))


def change_array(array: np.ndarray, dice: random.Random) -> np.ndarray:
    if array.size and dice.random() < 0.8:
        changed = array.copy()
        octets = changed.ravel().view(np.uint8)
        start = dice.choice([dice.randrange(len(octets)), dice.randrange(min(len(octets), 8))])
        octets[start : start + dice.choice([1, 1, 4, 999, 10**6])] = dice.choice(
            [0, 1, 127, 128, 255]
        )
        return changed
    return dice.choice(
        [array[:0], array[1:], array.ravel(), array[None], array.astype("<f4"), np.zeros((), "u1")]
    )


def change_bytes(content: bytes, dice: random.Random) -> bytes:
    at = dice.randrange(len(content))
    new = dice.choice([b"", b"e999", b"-", b"0", b"[" * 9999, b'"', dice.randbytes(1)])
    return content[:at] + new + content[at + dice.choice([0, 1, 1, 9]) :]


def changed(packed: bytes, dice: random.Random) -> bytes:
    header, _, rest = body_of(packed).partition(b"\n")
    facts, original = store.unpack(packed)
    arrays, tree, version = dict(original), json.loads(header), version_of(packed)
    match dice.choices(["fact", "array", "index", "text", "packed"], [4, 4, 1, 2, 1])[0]:
        case "fact":
            change_fact(facts, dice)
            return with_body(body_of(store.pack(store.Contents(facts, arrays))), version)
        case "array":
            name = dice.choice(list(arrays))
            arrays[name] = change_array(arrays[name], dice)
            return with_body(body_of(store.pack(store.Contents(facts, arrays))), version)
        case "index":
            change_fact(tree["arrays"], dice)
            return with_body(json.dumps(tree).encode() + b"\n" + rest, version)
        case "text":
            return with_body(change_bytes(header, dice) + b"\n" + rest, version)
        case _:
            split = dice.choice([store.HEAD.size, len(packed) - store.CHECKSUM_BYTES])
            return with_checksum(
                change_bytes(packed[:split], dice) + packed[split : -store.CHECKSUM_BYTES]
            )


def body_of(packed: bytes) -> bytes:
    return zlib.decompress(packed[store.HEAD.size :])


def with_body(body: bytes, version: int) -> bytes:
    head = store.HEAD.pack(store.MAGIC, version, len(body))
    return with_checksum(head + zlib.compress(body, 0))


def with_checksum(content: bytes) -> bytes:
    return content + hashlib.sha256(content).digest()


def try_one(seed: int, folder: Path) -> bool:
    """Whether this seed's file was accepted. Any error but edgeshot's own is a fault."""
    path = folder / "model"
    path.write_bytes(changed(FIXTURES[seed % len(FIXTURES)].read_bytes(), random.Random(seed)))
    try:
        model = edgeshot.load(path)
    except edgeshot.ModelFileError:
        return False
    json.dumps(model.describe(), allow_nan=False)
    with suppress(edgeshot.EdgeshotError):
        assert all(0 <= score <= 1 for score in model.predict(EXAMPLES[model.kind]).scores.values())
        if seed % 4 == 0:
            model.enroll("204171", EXAMPLES[model.kind])
        model.remove(model.examples()[-1].id)
        for label in model.labels[:1]:
            model.forget(label)
    model.save(path)
    return True


def main() -> None:
    deadline, seed, accepted, faults = time.monotonic() + float(sys.argv[1]), 0, 0, {}
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < deadline:
            try:
                accepted += try_one(seed, Path(folder))
            except Exception as error:
                if repr(error)[:40] not in faults:
                    print(f"seed {seed}: {error!r}", flush=True)
                faults[repr(error)[:40]] = seed
            seed += 1
    print(f"{seed:,} files, {accepted:,} accepted, {len(faults)} kinds of fault")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
