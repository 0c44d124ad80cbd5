import gzip
import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from maseval_hydra.benchmarks import published
from maseval_hydra.config import TaskSelection
from maseval_hydra.errors import InputError
from maseval_hydra.tasks import files
from maseval_hydra.tasks.load import load_tasks
from tests.conftest import trials

SUM = {"question": "Five crates hold 300 figs each. How many figs?", "answer": "5*300=<<5*300=1500>>1500\n#### 1,500"}
CODE = {
    "task_id": "Own/0",
    "prompt": 'def half(n):\n    """Half of n, as in ${n} / {{2}}."""\n',
    "entry_point": "half",
    "canonical_solution": "    return n / 2\n",
    "test": "def check(candidate):\n    assert candidate(3) == 1.5\n",
}


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.fixture(autouse=True)
def mirror(folder, monkeypatch):
    """Both benchmarks, with a problem each, on loopback."""
    monkeypatch.setattr(files, "user_cache_path", lambda name: folder / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        for source, name, content in [
            ("GSM8K", "test.jsonl", lines(SUM)),
            ("HUMANEVAL", "code.jsonl.gz", gzip.compress(lines(CODE))),
        ]:
            (folder / name).write_bytes(content)
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            monkeypatch.setattr(published, source, (url, hashlib.sha256(content).hexdigest()))
        yield
        server.shutdown()


@pytest.mark.parametrize(
    "tasks", ["tasks=gsm8k", "tasks=humaneval", "tasks.path=test.jsonl", "tasks.path=code.jsonl.gz"]
)
def test_the_worked_solution_passes(tasks):
    [record] = trials("model=reference", tasks)
    assert record.passed, record.evaluations


def test_a_gsm8k_prompt_gives_the_form_of_the_answer_and_not_its_value():
    [task] = published.gsm8k("test")
    assert task["prompt"] == f"{SUM['question']}\n\nEnd your answer with a line of the form `Answer: NUMBER`."
    assert task["evaluators"] == [{"type": "numeric", "value": 1500}]
    assert task["solution"] == [{"answer": "5*300=1500\nAnswer: 1500"}]


def test_a_humaneval_prompt_hides_the_test_and_the_solution():
    [task] = published.humaneval(None)
    assert CODE["prompt"] in task["prompt"]
    assert "1.5" not in task["prompt"] and "return" not in task["prompt"]


def test_a_stub_that_is_not_python_is_refused_at_the_start(folder):
    (folder / "bad.jsonl").write_bytes(lines(CODE | {"prompt": " " + CODE["prompt"]}))
    with pytest.raises(InputError, match=r"line 1.*not valid Python"):
        trials("model=reference", "tasks.path=bad.jsonl")


def test_an_unknown_split_is_refused():
    with pytest.raises(InputError, match="unknown split 'train'"):
        published.gsm8k("train")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([SUM, SUM | {"answer": "#### many"}, {"answer": "#### 1"}], r"(?s)line 2: it needs.*line 3: it needs"),
        ([CODE, CODE | {"test": None}, {"task_id": "x"}], r"(?s)line 2: it needs text for test.*line 3: .* prompt"),
    ],
)
def test_every_faulty_line_is_named(folder, rows, message):
    (folder / "bad.jsonl").write_bytes(lines(*rows))
    with pytest.raises(InputError, match=message):
        load_tasks(TaskSelection(path="bad.jsonl"))


@pytest.mark.parametrize(
    ("file", "checksum", "count"),
    [("gsm8k/test.jsonl", published.GSM8K[1], 1319), ("humaneval/HumanEval.jsonl.gz", published.HUMANEVAL[1], 164)],
)
def test_the_published_files_load_and_have_our_checksums(samples, file, checksum, count):
    assert len(load_tasks(TaskSelection(path=str(samples / file), checksum=checksum))) == count
