import datetime
import itertools
import random
from pathlib import Path

import pytest

from maseval_hydra.errors import InputError
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.evaluators.state import fits
from tests.conftest import planned, trials, write_tasks

SHELF = '''
from dataclasses import dataclass, field

@dataclass
class Shelf:
    books: list[dict] = field(default_factory=list)
    loans: dict[str, int] = field(default_factory=lambda: {"Ada": 0})

    def swap(self, old: str, new: str) -> None:
        """Swap a book."""
        self.books = [book for book in self.books if book["title"] != old] + [{"title": new, "year": 2000}]
        self.loans["Ada"] += 1
'''
CONDITIONS = [
    (True, {"path": "shelf.books", "has": [{"title": "ulysses"}, {"year": 1815}], "count": 2}),
    (True, {"path": "shelf.books", "lacks": [{"title": "Dune"}]}),
    (True, {"path": "shelf.books", "added": [{"title": {"contains": "lys"}}], "removed": [{"title": "Dune"}]}),
    (True, {"path": "shelf.books.0", "unchanged": True}),
    (True, {"path": "shelf.loans.Ada", "equals": 1}),
    (True, {"path": "shelf.loans", "added": [{"key": "Ada", "value": 1}], "removed": [{"key": "Ada"}]}),
    (False, {"path": "shelf.books", "has": [{"title": "Ulysses"}, {"year": 2000}]}),
    (False, {"path": "shelf.books", "lacks": [{"title": "Emma"}]}),
    (False, {"path": "shelf.books", "count": 0}),
    (False, {"path": "shelf.books", "added": [{"title": "Ulysses"}]}),
    (False, {"path": "shelf.books", "removed": [{"title": "Dune"}]}),
    (False, {"path": "shelf.books", "added": []}),
    (False, {"path": "shelf", "unchanged": True}),
    (False, {"path": "shelf.loans.Ada", "equals": None}),
    (False, {"path": "shelf.loans.Ada", "count": 1}),
    (False, {"path": "shelf.boks", "lacks": [{"title": "Dune"}]}),
]


def test_conditions_on_a_users_toolset(monkeypatch):
    Path("shelves.py").write_text(SHELF)
    monkeypatch.syspath_prepend(".")
    task = {
        "prompt": "Swap.",
        "tools": [{"_target_": "shelves.Shelf"}],
        "environment": {"shelf": {"books": [{"title": "Emma", "year": 1815}, {"title": "Dune", "year": 1965}]}},
        "evaluators": [{"type": "state", **condition} for _, condition in CONDITIONS],
        "solution": [{"tool": "shelf_swap", "args": {"old": "Dune", "new": "Ulysses"}}, {"answer": "Done."}],
    }
    [record] = trials(write_tasks(task), "model=reference")
    assert [found.passed for found in record.evaluations] == [passes for passes, _ in CONDITIONS]
    assert '{"title": "Dune", "year": 1965} was removed, unasked' in record.evaluations[9].reason
    assert "did you mean 'books'" in record.evaluations[-1].reason


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        (datetime.date(2030, 1, 2), "2030-01-02", True),
        (42, "42", True),
        (" Two  words", "two words", True),
        ("two", "two words", False),
        (["b", "a"], ["a", "b"], True),
        (["a"], ["a", "b"], False),
        ({"contains": "a"}, ["a", "b"], True),
        ({"contains": ["two", "three"]}, "two words", False),
        ({"contains": "1"}, 1, False),
        ({"gone": None}, {}, False),
        (None, "null", False),
    ],
)
def test_patterns(pattern, value, expected):
    assert fits(pattern, value) is expected


def test_lists_fit_exactly_when_some_order_does():
    dice = random.Random(0)
    for _ in range(300):
        items = ["".join(dice.sample("abcd", 2)) for _ in range(4)]
        letters = dice.choices("abcd", k=4)
        expected = any(all(map(str.__contains__, order, letters)) for order in itertools.permutations(items))
        assert fits([{"contains": letter} for letter in letters], items) is expected


def test_mistakes_are_named_before_the_run():
    with pytest.raises(InputError, match="give at least one of"):
        build_evaluator({"type": "state", "path": "shelf"})
    task = {"prompt": "Add.", "evaluators": [{"type": "state", "path": "shelf", "count": 1}]}
    assert any("shelf does not begin" in notice for notice in planned(write_tasks(task), "model=reference").notices)
