import pandas as pd
import pytest

from maseval_hydra.errors import InputError
from maseval_hydra.tracking.filters import parse_filters, select

TRIALS = pd.DataFrame(
    {
        "task_id": ["007", "7", "set/7"],
        "model": ["openai/small", "local/small", "reference"],
        "temperature": [0.7, 0, None],
        "passed": pd.array([True, False, None]),
        "tags": [{"skills": ["maths", "mail"], "version": "1.10"}, {"skills": ["mail"], "version": "1.1"}, None],
    }
)


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        ("task_id=7", [1]),
        ("task_id=007,set/7", [0, 2]),
        ("model=local", [1]),
        ("model=Small", [0, 1]),
        ("temperature=0.70", [0]),
        ("temperature=null", [2]),
        ("passed=false", [1]),
        ("tags.skills=maths", [0]),
        ("tags.version=1.1", [1]),
        ("model=none passed=true", []),
    ],
)
def test_a_filter_keeps_the_trials_that_it_names(words, rows):
    assert list(select(TRIALS, parse_filters(words.split()), TRIALS.columns).index) == rows


def test_a_key_given_twice_is_refused():
    with pytest.raises(InputError, match="write topology=A,B"):
        parse_filters(["topology=single", "topology=multi"])
