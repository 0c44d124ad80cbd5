from pathlib import Path

import pytest

from maseval_hydra.config import TaskSelection
from maseval_hydra.errors import InputError
from maseval_hydra.sweep.checks import TaskCheck
from maseval_hydra.tasks.load import load_tasks


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def load(path, **selection):
    return load_tasks(TaskSelection(path=str(path), **selection), TaskCheck(None))


def refusal(path, **selection):
    with pytest.raises(InputError) as caught:
        load(path, **selection)
    return str(caught.value)
