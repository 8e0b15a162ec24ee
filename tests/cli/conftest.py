import pytest

from edgeshot.cli.app import main
from tests.support import Outcome


@pytest.fixture
def run(capsys):
    """Run the `edgeshot` command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
