"""The examples in the README and the docs, the config reference, and the notebooks.

A page's fenced blocks run in order in one empty folder: one with `title="NAME"` is written to that file, and `bash` and
`python` blocks are run. An `sh` block needs a key, the network or a browser, so only its config is checked.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from maseval_hydra.cli import VERBS
from maseval_hydra.config import described_keys
from maseval_hydra.evaluators import EVALUATORS
from maseval_hydra.sweep.compose import compose, hydra_app
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
SHELL = {"bash": ["bash", "-ec"], "python": [sys.executable, "-c"]}
RUNNABLE = [page for page in PAGES if any(kind in SHELL for kind, _, _ in BLOCK.findall(page.read_text()))]


@pytest.mark.parametrize(
    "page", [pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page != PAGES[0])) for page in RUNNABLE]
)
def test_the_examples_run(page):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for kind, title, text in BLOCK.findall(page.read_text()):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text)
        elif kind in SHELL:
            done = subprocess.run([*SHELL[kind], text], capture_output=True, text=True, env=environment)
            printed = done.stdout + done.stderr
            assert done.returncode == 0, f"{text}\n{printed}"
            assert not re.search(r"Traceback|Warning|not up to date|^FAIL  ", printed, re.MULTILINE), printed


def test_the_examples_that_need_a_key_compose(monkeypatch):
    shown = "".join(text for page in PAGES for kind, _, text in BLOCK.findall(page.read_text()) if kind == "sh")
    for name in re.findall(r"oc\.env:(\w+)", shown):
        monkeypatch.setenv(name, "http://127.0.0.1/model")
    commands = [
        shlex.split(line, comments=True) for line in re.findall(r"^maseval-hydra (.*)", shown.replace("\\\n", ""), re.M)
    ]
    sweeps = [words for words in commands if words and words[0] not in VERBS]
    assert len(sweeps) > 5
    for words in sweeps:
        overrides = [word for word in words if word != "-m"]
        with hydra_app(overrides) as app:
            assert compose(app, overrides, "-m" in words)[1]


def test_the_reference_lists_every_key_and_choice():
    page = (ROOT / "docs" / "config.md").read_text()
    listed = {
        key: (default, text) for key, default, text in re.findall(r"^\| `(\S+)` \| `?(.*?)`? \| (.*) \|$", page, re.M)
    }
    shown = {
        key: "" if default in (None, {}, []) else json.dumps(default).strip('"')
        for key, (default, _) in described_keys().items()
    }
    assert listed == {key: (shown[key], text) for key, (_, text) in described_keys().items()}
    assert all(f"`{file.stem}`" in page for file in [*ROOT.glob("conf/*/*.yaml"), *ROOT.glob("experiments/*.yaml")])


def test_every_evaluator_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    assert [name for name in EVALUATORS if f"`{name}`" not in text] == []


def test_links_lead_somewhere_and_the_readme_names_every_page():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_the_notebooks_run(path, folder):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=str(folder), timeout=600)
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    assert "graded" in outputs
    assert "Warning" not in outputs
