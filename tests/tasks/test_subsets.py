import random

import pytest

from tests.conftest import planned
from tests.tasks.helpers import load, refusal, write

ROWS = [f"t{n},p,1,{'AB'[n % 2]},{n // 4},{'test' if n < 6 else 'train'}\n" for n in range(10)]


def table(rows=ROWS):
    return write("test.csv", "".join(["id,prompt,expected,kind,level,split\n", *rows]))


def chosen(path, **selection):
    return " ".join(task.id for task in load(path, **selection))


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        ({"limit": 2}, "t0 t1"),
        ({"ids": ["t7", "t2"]}, "t2 t7"),
        ({"split": "test", "filter": {"Kind": "b"}}, "t1 t3 t5"),
        ({"split": "full", "filter": {"level": [0, 2], "kind": "A"}}, "t0 t2 t8"),
        ({"split": "train", "filter": {"kind": "A"}, "indices": 1}, "t8"),
        ({"indices": [4, 2, 4, 9], "sample": 99, "limit": 2}, "t2 t4"),
    ],
)
def test_subsets_apply_in_order(selection, ids):
    assert chosen(table(), **selection) == ids


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"ids": "x"}, "unknown id 'x'; choose from: t0, t1"),
        ({"ids": []}, "no task is left"),
        ({"ids": "t1", "filter": {"kind": "A"}}, "leaves out t1"),
        ({"indices": [10]}, "choose from 0 to 9"),
        ({"indices": [-1]}, "choose from 0 to 9"),
        ({"filter": {"colour": "A"}}, "choose from: kind, level, split"),
        ({"filter": {"kind": ["A", "C"]}}, "unknown value 'c'; choose from: a, b"),
        ({"filter": {"level": 2, "split": "test"}}, "keep have: train"),
        ({"split": "dev"}, "choose from: full, test, train"),
    ],
)
def test_an_empty_or_unknown_subset_says_what_exists(selection, message):
    said = refusal(table(), **selection)
    assert message in said and "\n" not in said


def test_a_sample_depends_on_neither_order_nor_seed_and_grows():
    samples = [set(chosen(table(random.Random(n).sample(ROWS, 10)), sample=n).split()) for n in range(1, 11)]
    assert [len(sample) for sample in samples] == list(range(1, 11))
    assert all(samples[n] < samples[n + 1] for n in range(9))
    plan = planned("model=reference", f"tasks.path={table()}", "tasks.sample=3", "seed=0,1")
    assert [{spec.task.id for spec in job.trials} for job in plan.jobs] == [samples[2]] * 2


def test_a_folders_files_are_its_splits():
    for name in ("sample", "full"):
        write(f"suite/{name}.yaml", f"- {{name: {name}, input: p, assertions: [{{type: no_error}}]}}")
    assert [chosen("suite", split=split) for split in (None, "sample", "full")] == ["sample", "sample", "full"]
    assert chosen("suite/sample.yaml", split="sample") == "sample"
    assert "choose from: full, sample" in refusal("suite", split="dev")
    assert "is the sample" in refusal("suite/sample.yaml", split="full")
