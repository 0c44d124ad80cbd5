"""A read-only toolset over files that the task holds. It never touches the disk."""

import posixpath
import time
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import regex

from maseval_hydra.errors import ToolError

MAX_LINES = 200
SEARCH_SECONDS = 2


@dataclass
class Files:
    files: dict[str, str] = field(default_factory=dict)
    """Each file's text, by its path."""

    def read(self, path: str) -> str:
        """Return the text of a file.

        Args:
            path: The file's path, such as docs/notes.txt.
        """
        for name, text in self.files.items():
            if _parts(name) == _parts(path):
                return text or "The file is empty."
        raise ToolError(f"There is no file {path}. List the files with the glob tool and the pattern *.")

    def grep(self, pattern: str, path: str = "*") -> str:
        """Find the lines that match a regular expression, each as PATH:LINE:TEXT.

        Args:
            pattern: A regular expression. Start it with (?i) to ignore letter case.
            path: A file, a folder or a glob pattern to search in. All files by default.
        """
        deadline = time.monotonic() + SEARCH_SECONDS
        try:
            search = regex.compile(pattern).search
            found = [
                f"{name}:{number}:{line}"
                for name in self._matching(path)
                for number, line in enumerate(self.files[name].splitlines(), 1)
                if search(line, timeout=max(deadline - time.monotonic(), 1e-6), concurrent=True)
            ]
        except (regex.error, RecursionError) as error:
            raise ToolError(f"The pattern is not a regular expression: {error}.") from None
        except TimeoutError:
            raise ToolError("The search took too long. Use a simpler pattern.") from None
        return _listed(found) or "No line matches."

    def glob(self, pattern: str) -> str:
        """List the paths of the files that match a pattern.

        Args:
            pattern: Such as * for all files, *.py for those in any folder, or src/**/test_*.py.
        """
        return _listed(self._matching(pattern)) or "No file matches."

    def state(self) -> dict[str, str]:
        """Nothing can change, so no trial stores the files again."""
        return {}

    def _matching(self, pattern: str) -> list[str]:
        """A bare name matches at any depth, and a folder stands for all that it holds."""
        wanted = _parts(pattern) if "/" in pattern else ["**", *_parts(pattern)]
        return [name for name in sorted(self.files) if _fits(_parts(name), wanted)]


def _parts(path: str) -> list[str]:
    return [part for part in posixpath.normpath(path.strip()).split("/") if part not in ("", ".")]


def _fits(parts: list[str], wanted: list[str]) -> bool:
    reached = {0}
    for pattern in wanted:
        if pattern == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], pattern)}
    # src/* is the files in src, and not those of its folders.
    return len(parts) in reached if wanted and "*" in wanted[-1] else bool(reached)


def _listed(lines: list[str]) -> str:
    more = [f"... and {len(lines) - MAX_LINES} more; narrow the search."] if len(lines) > MAX_LINES else []
    return "\n".join([*lines[:MAX_LINES], *more])
