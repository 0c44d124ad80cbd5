import random

import pytest

from tests.conftest import trials
from tests.tasks.helpers import load, refusal, write


def table(separator, *cells):
    return write(
        "t.csv", f"prompt{separator}expected\n" + "".join(f'p{n}{separator}"{c}"\n' for n, c in enumerate(cells))
    )


@pytest.mark.parametrize(
    ("separator", "cells", "values"),
    [
        (",", ["1,234", "1.234", "$12", "12%", "-3"], ["1234", "1.234", "$12", "12%", "-3"]),
        (";", ["1,5", "1.234", "1,234", "1 234,50 €"], ["1.5", "1234", "1.234", "1234.50"]),
        (";", ["0.125", "1,234"], ["0.125", "1234"]),
    ],
)
def test_numbers_follow_the_files_decimal_mark(separator, cells, values):
    assert [task.evaluators for task in load(table(separator, *cells))] == [
        ({"type": "numeric", "value": v},) for v in values
    ]


def test_any_amount_survives_either_decimal_mark():
    draw = random.Random(0)
    amounts = [round(draw.uniform(-1, 1) * 10 ** draw.randrange(9), 2) for _ in range(200)]
    for marks in (",.", ".,"):
        tasks = load(table(";", *(f"{amount:,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts)))
        assert [float(task.evaluators[0]["value"]) for task in tasks] == amounts


@pytest.mark.parametrize("cell", ["007", "14:00", "2030-01-02", "no", "1, 2", "10.0.0.1", "4111111111111111"])
def test_what_only_looks_like_a_number_is_text(cell):
    [task] = load(table(";", cell))
    assert task.evaluators == ({"type": "exact", "value": cell},) and "`Answer: ...`" in task.prompt


def test_what_could_be_read_two_ways_is_refused():
    assert "line 2: its `expected` is 1,234, which could have decimals or thousands; write 1.2340 or 1234" in refusal(
        table(";", "1,234")
    )
    assert "write 2.3 for a number, or 2, 3 for a list" in refusal(table(",", "2,3"))
    assert "line 3: its `expected` is empty" in refusal(table(",", "1", ""))


def test_own_columns_run_and_pass():
    path = write(
        "t.csv",
        "\ufeffQuiz\r\nQuestion;Key;Topic;Tools\r\nHalf of 3?;1,5;Maths;calculator\r\n;;;\r\nWhere?;Évora;;\r\n",
    )
    assert "+tasks.columns.prompt=" in refusal(path)
    tasks = load(path, columns={"prompt": "Question", "expected": "key"})
    assert [(task.tags, task.tools) for task in tasks] == [({"topic": "Maths"}, ("calculator",)), ({}, ())]
    columns = ["+tasks.columns.prompt=question", "+tasks.columns.expected=key"]
    assert [record.passed for record in trials("model=reference", f"tasks.path={path}", *columns)] == [True, True]
