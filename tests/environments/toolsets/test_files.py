import pytest

from maseval_hydra.environments.toolsets import files
from maseval_hydra.errors import ToolError

FILES = files.Files({"a.py": "x = 1\n# TODO\n", "src/b.py": "# todo\n", "src/deep/c.py": "", "/tmp/n.txt": "note"})


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*", "/tmp/n.txt a.py src/b.py src/deep/c.py"),
        (".", "/tmp/n.txt a.py src/b.py src/deep/c.py"),
        ("*.py", "a.py src/b.py src/deep/c.py"),
        ("**/*.py", "a.py src/b.py src/deep/c.py"),
        ("src/*", "src/b.py"),
        ("./src/", "src/b.py src/deep/c.py"),
        ("src/**/c.py", "src/deep/c.py"),
        ("*.rs", "No file matches."),
    ],
)
def test_glob(pattern, found):
    assert FILES.glob(pattern).replace("\n", " ") == found


def test_read_and_grep_see_only_the_tasks_files(folder):
    assert (FILES.read("./src/../a.py"), FILES.read("/tmp/n.txt")) == ("x = 1\n# TODO\n", "note")
    assert FILES.grep("TODO") == "a.py:2:# TODO"
    assert FILES.grep("(?i)todo", "src") == "src/b.py:1:# todo"
    (folder / "real.txt").write_text("on disk")
    with pytest.raises(ToolError, match="no file"):
        FILES.read(str(folder / "real.txt"))


def test_searches_are_bounded(monkeypatch):
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.05)
    with pytest.raises(ToolError, match="too long"):
        files.Files({"a": "a" * 80 + "!"}).grep("(a|aa)+$")
    with pytest.raises(ToolError, match="not a regular expression"):
        FILES.grep("(")
    assert files.Files({"a": "x\n" * 250}).grep("x").endswith("50 more; narrow the search.")
