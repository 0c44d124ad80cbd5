import logging

import pytest

from tests.conftest import trials, write_tasks
from tests.frameworks.contract import TALLY, in_turn, write_files


@pytest.fixture
def run(provider, capfd, caplog, recwarn):
    """Runs one trial, in which the model plays the steps. However it ends, nothing may be printed or logged."""
    write_files()

    def run(name, *steps, overrides=(), tools=(TALLY,), prompt="Go."):
        provider.models["stub"] = in_turn(name, *steps)
        tasks = write_tasks({"prompt": prompt, "tools": list(tools)})
        [record] = trials(f"framework={name}", *provider.overrides, tasks, *overrides)
        return record

    yield run
    assert capfd.readouterr() == ("", "")
    assert [entry.getMessage() for entry in caplog.get_records("call") if entry.levelno >= logging.WARNING] == []
    assert [str(warning.message) for warning in recwarn if warning.category is RuntimeWarning] == []
