import json

from tests.tasks.helpers import load, refusal, write

TASK = {"domain": "email", "prompt": "Delete it.", "gold_response": "Deleted.", "rubric": [{"criteria": "It is gone"}]}


def test_a_folder_of_tasks_among_other_files():
    write("bench/b.json", json.dumps(TASK))
    write("bench/a.json", json.dumps(TASK | {"id": 7}))
    for name, text in {
        "README.md": "#",
        "manifest.json": '{"version": 1}',
        "._a.json": "\0",
        "runs.csv": "a,b",
    }.items():
        write(f"bench/{name}", text)
    first, second = load("bench")
    assert (first.id, second.id, second.gold, second.tags) == ("7", "b", "Deleted.", {"domain": "email"})
    assert second.evaluators == ({"type": "llm_judge", "criteria": "It is gone"},)


def test_every_faulty_file_is_named():
    write("bench/a.json", "{")
    write("bench/b.json", json.dumps(TASK | {"rubric": []}))
    write("bench/c.json", json.dumps(TASK | {"rubric": [{"criterion": "x"}]}))
    _, broken, empty, misspelt = refusal("bench").splitlines()
    assert "a.json, line 1: not valid JSON" in broken
    assert "b.json" in empty and "no `rubric`" in empty
    assert "c.json" in misspelt and "criteria" in misspelt
