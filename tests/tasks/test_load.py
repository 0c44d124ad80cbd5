import json
import pickle
import sys

import pytest

from maseval_hydra.config import TaskSelection
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.tasks.load import load_tasks
from tests.tasks.helpers import load, refusal, write

CHECK = "evaluators: [{type: contains, value: x}]"


@pytest.mark.parametrize(
    "typed",
    ["42", "no", "true", "False", "1.10", "007", "14:00", "2030-01-02", "1e3", "1_000", "0x1F", "+5", ".5", "-0"],
)
def test_a_value_is_the_text_that_was_typed(typed):
    text = f"""
    - id: {typed}
      prompt: {typed}
      candidates: ["a", {typed} ]
      solution:
        - answer: {typed}
      evaluators:
        - type: contains
          value: {typed}
        - type: contains_any
          values:
            - {typed}
    """
    [task] = load(write("t.yaml", text))
    one, several = map(build_evaluator, task.evaluators)
    assert {task.id, task.prompt, task.candidates[1], task.solution[0].answer, one.value, *several.values} == {typed}


def test_data_keeps_its_numbers_and_booleans_in_plain_types():
    data = "{price: 12.50, open: True, shut: false, 7: 3, day: 2030-01-02, at: 14:00, land: NO}"
    text = f"""
    prompt: ${{oc.env:HOME}} and {{{{name}}}}
    tags: {{level: 2, hard: true, version: 1.10}}
    environment: {{shop: {data}}}
    solution: [{{tool: t, args: {data}}}]
    evaluators:
      - {{type: state, path: shop.price, equals: 12.50}}
      - {{type: numeric, value: 1, tolerance: 0.10, anywhere: no, points: 2.50}}
    """
    [task] = load_tasks(TaskSelection(path=write("t.yaml", text)))
    plain = {"price": 12.5, "open": True, "shut": False, "7": 3, "day": "2030-01-02", "at": "14:00", "land": "NO"}
    assert json.dumps(task.environment["shop"]) == json.dumps(task.solution[0].args) == json.dumps(plain)
    assert (task.prompt, task.tags) == ("${oc.env:HOME} and {{name}}", {"level": 2, "hard": True, "version": "1.10"})
    state, numeric = map(build_evaluator, task.evaluators)
    assert (state.equals, numeric.tolerance, numeric.anywhere, numeric.points) == (12.5, 0.1, False, 2.5)
    assert b"tasks.values" not in pickle.dumps(task)


def test_all_faults_are_listed_in_the_files_order():
    text = f"""\
- {{id: a, prompt: p, evaluators: [{{type: contain, value: x}}]}}
- {{id: b, evaluators: [{{type: matches, pattern: "("}}]}}
- {{id: a, prompt: p, tools: [calculater], {CHECK}}}
- {{id: d, prompt: p, evaluators: []}}
- {{id: e, prompt: p, prompt: q, tag: {{}}, {CHECK}}}
- just text
- {{id: g, prompt: p, evaluators: [contains]}}
"""
    expected = [
        "10 faults:",
        "t.yaml, line 1 (a): unknown evaluator 'contain'; did you mean 'contains'?",
        "t.yaml, line 2 (b): it has no `prompt`",
        "t.yaml, line 2 (b): evaluator matches: the pattern '(' is broken",
        "t.yaml, line 3 (a): duplicate id, first used in t.yaml, line 1",
        "t.yaml, line 3 (a): unknown toolset 'calculater'",
        "t.yaml, line 4 (d): it has no `evaluators`",
        "t.yaml, line 5: the key 'prompt' is given twice",
        "t.yaml, line 5 (e): unknown field 'tag'; did you mean 'tags'?",
        "t.yaml, task 6: a task is a mapping",
        "t.yaml, line 7 (g): evaluators.0 must be a mapping",
    ]
    lines = refusal(write("t.yaml", text)).split("\n  ")
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


def test_a_broken_line_does_not_hide_the_faults_of_others():
    message = refusal(write("t.jsonl", '{"prompt": \n\n{"prompt": "p"}\n'))
    assert "line 1: not valid JSON" in message and "line 3: it has no `evaluators`" in message


def test_a_missing_id_outlasts_changes_around_it():
    [first] = load(write("t.yaml", f"- {{prompt: Say hello, {CHECK}}}"))
    text = f"""tasks:
    - {{prompt: Say hello, tools: calculator, {CHECK}}}
    - {{prompt: Say hello, evaluators: {{type: no_error}}}}"""
    other, same = load(write("t.yaml", text))
    assert first.id == same.id != other.id and first.id.startswith("say-hello-")
    assert "line 2: it repeats t.yaml, line 1" in refusal(write("t.yaml", f"- {{prompt: p, {CHECK}}}\n" * 2))


def test_a_loader_gets_the_split_and_a_path_wins_over_it(folder):
    sys.path.insert(0, str(folder))
    task = "{'prompt': split, 'evaluators': [{'type': 'no_error'}], 'tags': {1: date(2030, 1, 2)}}"
    write("mine.py", f"from datetime import date\ndef load(split):\n    yield {task}\n")
    [task] = load_tasks(TaskSelection(loader="mine.load", split="dev"))
    assert (task.prompt, task.tags) == ("dev", {"1": "2030-01-02"})
    assert load(write("t.yaml", f"{{prompt: file, {CHECK}}}"), loader="mine.load")[0].prompt == "file"
    assert "did you mean 't.yaml'" in refusal("t.yml")


def test_only_the_chosen_tasks_are_checked():
    seen = []
    path = write("t.yaml", "".join(f"- {{id: {n}, prompt: p, {CHECK}}}\n" for n in range(5)))
    load_tasks(TaskSelection(path=path, limit=2), lambda task: seen.append(task.id) or ())
    assert seen == ["0", "1"]


@pytest.mark.parametrize(("name", "count"), [("ag2", 12), ("maseval", 5), ("gsm8k", 1319), ("humaneval", 164)])
def test_other_tools_folders_load(samples, name, count):
    assert len(load(samples / name)) == count
