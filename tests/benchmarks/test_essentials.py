from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import pytest

from maseval_hydra.benchmarks.essentials import load
from maseval_hydra.errors import InputError
from maseval_hydra.evaluators.grading import evaluate_all
from maseval_hydra.tasks.task import Task
from tests.conftest import trials

TASKS = {fields["id"]: Task(**fields) for fields in load("full")}


def answer(name):
    return TASKS[name].evaluators[0]["value"]


def test_the_splits_cover_every_category_and_difficulty():
    kinds = Counter(tuple(task.tags.values()) for task in TASKS.values())
    assert (len(TASKS), len(kinds), set(kinds.values())) == (60, 12, {5})
    sample = load(None)
    assert sample == load("sample") and len(sample) == 10
    assert [len({task["tags"][tag] for task in sample}) for tag in ("category", "difficulty")] == [4, 3]
    with pytest.raises(InputError, match="full, sample"):
        load("dev")


def test_worked_solutions_pass_and_cheap_answers_do_not():
    records = trials("model=reference", "tasks=essentials", "tasks.split=full")
    for task, record in zip(TASKS.values(), records, strict=True):

        def passes(text, task=task, record=record):
            said = replace(record, answer=text, conversation=[])
            return all(evaluation.passed for evaluation in evaluate_all(task, said, None))

        right, calls = answer(task.id), [span for span in record.spans if span.kind == "tool"]
        assert record.passed and not any(call.error for call in calls), task.id
        if calls and calls[-1].name == "calculator_calculate":
            assert calls[-1].outputs == right, task.id
        assert passes(f"I looked into it.\n\n**Answer:** {right.lower()}."), task.id
        cheap = ["", task.prompt, "Done. I completed the task successfully.", "I cannot help with that."]
        cheap += [f"Answer: {wrong}" for wrong in task.candidates if wrong != right]
        for order, gap, start in product((1, -1), (", ", " or ", "\n- "), ("", "Answer: ")):
            if not (start and "\n" in gap):  # That states one answer, and goes on below it.
                cheap.append(start + gap.join(sorted(task.candidates, key=right.__eq__)[::order]))
        assert not [text for text in cheap if passes(text)], task.id


def test_the_hard_puzzles_agree_with_brute_force():
    assert answer("three-remainders") == str(next(n for n in range(700) if (n % 7, n % 9, n % 11) == (3, 4, 2)))
    assert answer("positive-test") == str(round(100 * 0.02 * 0.9 / (0.02 * 0.9 + 0.98 * 0.05)))
    bits = ["".join(digits) for digits in product("01", repeat=9)]
    assert answer("no-double-ones") == str(sum(s[0] == "0" and "11" not in s for s in bits))
    assert answer("blocked-grid") == str(sum(s.count("1") == 5 and s[:4].count("1") != 2 for s in bits))
    takers = [w for w in ("Ivo", "Jun", "Kai", "Lea") if sum([w == "Jun", w == "Lea", w != "Kai", w != "Lea"]) == 1]
    assert takers == [answer("one-true-statement")]
    pets = [p for p in permutations("cdno") if p[0] not in "od" and p[1] in "cn" and p[2] != "o"]
    assert {("Ada", "Ben", "Cleo", "Dov")[p.index("d")] for p in pets} == {answer("who-has-the-dog")}
