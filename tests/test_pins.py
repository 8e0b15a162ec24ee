"""The action core gives exactly the scores that it gave when fixtures/pins.json was written.

A saved file's labels never change. Its scores, and a recipe's, change only with the method.
"""

import json

import pytest

from tests import pins

PINNED = json.loads((pins.FIXTURES / "pins.json").read_text())


@pytest.mark.parametrize("name", PINNED)
def test_exact_scores(name):
    assert pins.measured(name) == PINNED[name]
