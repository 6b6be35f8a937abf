import shlex

import pytest
from click.testing import CliRunner

from pathfair.cli import main


@pytest.fixture(scope="session")
def run():
    """Runs a command line in this process, and checks its exit status."""

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(line), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "fault in pathfair" not in result.stderr, result.stderr
        return result

    return run
