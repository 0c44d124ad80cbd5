import csv
import random
from pathlib import Path

import pytest

from maseval_hydra.errors import InputError
from maseval_hydra.tasks.tables import read_table
from tests.tasks.helpers import write


def test_any_cells_survive_any_way_of_saving():
    draw = random.Random(0)
    for _ in range(200):
        rows = [["x" + "".join(draw.choices("ab,;\t|\"'\né ", k=draw.randrange(9))) for _ in "abc"] for _ in range(4)]
        with Path("t.csv").open("w", newline="", encoding=draw.choice(["utf-8", "utf-8-sig"])) as file:
            quoting, ending = draw.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]), draw.choice(["\n", "\r\n"])
            writer = csv.writer(file, delimiter=draw.choice(",;\t|"), quoting=quoting, lineterminator=ending)
            writer.writerows(draw.choice([[], [["Results, by day; a"], []]]))
            writer.writerows([["A ", "b", "C"], *rows[:2], ["", "", ""], [], *rows[2:]])
        assert [row for _, row in read_table(Path("t.csv"), ("a", "b"))] == [
            dict(zip("abc", r, strict=True)) for r in rows
        ]


def test_rows_know_their_line_and_cells_may_be_long():
    long = "x" * 300_000
    path = Path(write("t.csv", f'Title\n,a,b,\n0,"1\n2",{long}\n\n,a,b\n1,3\n'))
    assert read_table(path) == [(3, {"a": "1\n2", "b": long}), (7, {"a": "3", "b": ""})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2,3\n4,5\n6,7,8\n", "(?s)line 2: it has more cells.*line 4"),
        ('a,b\n1,"2\n3,4\n', "line 2: a cell that starts with"),
        ("a,b,B\n", "more than one column is named b"),
        ("Title\na;c\n", "line 2: no column is named b; the header has: a, c"),
        ("\n", "empty"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read_table(Path(write("t.csv", text)), ("a", "b"))
