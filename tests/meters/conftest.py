import copy

import pytest

from edgeshot import MeterReader
from edgeshot.synthetic.meters import drums, marks


@pytest.fixture(scope="session")
def _marked():
    return MeterReader(drums(204_171), marks(6), digits=6, decimals=2, unit="kwh")


@pytest.fixture
def reader(_marked):
    """Of a drawn meter with six drums, two of them decimals."""
    return copy.deepcopy(_marked)
