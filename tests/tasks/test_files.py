import gzip
import hashlib
import json
import random
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from maseval_hydra.errors import InputError
from maseval_hydra.tasks import files
from tests.tasks.helpers import load, refusal, write

TASK = '{"id": "a", "prompt": "Café?", "evaluators": [{"type": "contains", "value": "x"}]}\n'
TEXTS = [
    "no",
    "007",
    "14:00",
    "1.10",
    "true",
    "null",
    "",
    "é\u2028x",
    "${a}",
    "{{b}}",
    "a: b",
    "- c\n  d\n",
    "2030-01-02",
]


def any_value(draw, depth=0):
    kind = draw.randrange(6 if depth < 4 else 4)
    if kind == 4:
        return [any_value(draw, depth + 1) for _ in range(draw.randrange(4))]
    if kind == 5:
        return {key: any_value(draw, depth + 1) for key in draw.sample(TEXTS, draw.randrange(4))}
    number = draw.uniform(-1, 1) * 10 ** draw.randrange(-20, 20)
    return [draw.choice(TEXTS), draw.randrange(-999, 10**20), number, draw.choice([True, False, None])][kind]


def test_any_data_survives_every_format():
    draw = random.Random(0)
    for _ in range(100):
        data = [{"row": any_value(draw)} for _ in range(3)]
        data.append(data[0])  # Dumped as an alias.
        lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in data)
        for name, content in [
            ("d.yaml", yaml.safe_dump(data, default_flow_style=draw.choice([True, False, None]))),
            ("d.JSON", "\ufeff" + json.dumps(data, indent=1)),
            ("d.jsonl.gz", gzip.compress(lines.encode())),
            ("array.jsonl", json.dumps(data, indent=1)),
        ]:
            assert files.parse(Path(write(name, content))) == data


@pytest.mark.parametrize("name", ["t.yaml", "t.json", "t.jsonl", "t.csv"])
def test_a_damaged_file_loads_or_is_refused_but_never_crashes(name):
    draw, outcomes = random.Random(1), set()
    clean = {"t.yaml": yaml.safe_dump([json.loads(TASK)]), "t.csv": 'prompt,expected\n"a, b",1.5\n'}.get(name, TASK)
    for _ in range(200):
        text = list(clean)
        for _ in range(draw.randrange(1, 4)):
            at = draw.randrange(len(text))
            text[at : at + draw.randrange(3)] = draw.choice([*"[]{}:,\"'&*!-\n\t\0 1", "<<: ", "null", "\\ud800"])
        try:
            outcomes.add(bool(load(write(name, "".join(text)))))
        except InputError as error:
            outcomes.add(name in str(error) and "refused")
    assert outcomes == {True, "refused"}


def test_yaml_merges_and_reads_several_documents():
    text = "---\n- &a {x: 1, y: !!str 2}\n- {x: 3, <<: *a}\n---\nx: 4\n---\n"
    assert files.parse(Path(write("d.yaml", text))) == [{"x": 1, "y": "2"}, {"x": 3, "y": "2"}, {"x": 4}]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.yaml", BOMB, "aliases expand past the limit of 256 MB"),
        ("t.yaml", "- " * 100_000, "nested deeper"),
        ("t.json", "[" * 100_000, "nested deeper"),
        ("t.json", '{"prompt": "a", "tags": ' + "[" * 200 + "]" * 200 + "}", "nested deeper"),
        ("t.yaml", "&a [*a]", "no anchor &a"),
        ("t.yaml", "prompt: a\nprompt: b\n", "line 2: the key 'prompt' is given twice"),
        ("t.jsonl", '\n{"id": 1, "id": 2}', "line 2: the key 'id' is given twice"),
        ("t.yaml", "prompt: {{name}}", "put quotes around text that starts with {{"),
        ("t.yaml", "prompt: !!python/name:os.getcwd ''", "is not read"),
        ("t.yaml", "a: 1\nprompt: say: hi", "line 2: not valid YAML"),
        ("t.json", TASK * 2, "name the file .jsonl"),
        ("t.json", "9" * 5000, "too long"),
        ("t.yaml", "prompt: café".encode("cp1252"), "save it as UTF-8"),
        ("t.jsonl.gz", gzip.compress(TASK.encode(), mtime=0)[:-9], "cannot be read"),
        ("t.xlsx", "PK", "save it as one of"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message):
    assert message in refusal(write(name, content))


def test_the_size_limit_holds_after_unpacking(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    for name, content in [("t.jsonl.gz", gzip.compress(b" " * 1001)), ("t.csv", "prompt,expected\n" + "a,b\n" * 300)]:
        assert "larger than the limit" in refusal(write(name, content))


@pytest.fixture
def site(folder, monkeypatch):
    monkeypatch.setattr(files, "user_cache_path", lambda name: folder / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_url_is_downloaded_once(site):
    url, checksum = f"{site}/{write('t.jsonl', TASK)}?raw=1", hashlib.sha256(TASK.encode()).hexdigest()
    first = load(url, checksum=f"sha256:{checksum.upper()}")
    Path("t.jsonl").unlink()
    assert (
        load(url, checksum=f"sha256:{checksum.upper()}") == first == load(write("own.jsonl", TASK), checksum=checksum)
    )


def test_a_bad_download_is_not_kept(site):
    assert hashlib.sha256(TASK.encode()).hexdigest() in refusal(f"{site}/{write('t.jsonl', TASK)}", checksum="ab")
    assert "404" in refusal(f"{site}/gone.yaml")
    assert "web page" in refusal(f"{site}/{write('page.yaml', '<!DOCTYPE html>')}")
    assert "SHA-256" in refusal("t.jsonl", checksum="ab")
    assert not [file for file in Path("cache").rglob("*") if file.is_file()]
