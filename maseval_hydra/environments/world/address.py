"""What the text after `world=` means."""

import ast
import hashlib
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from maseval_hydra.errors import InputError
from maseval_hydra.identity import digest, local_sources, source_hash
from maseval_hydra.secrets import SECRET_NAME, redact

QUIET = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false", "PYTHONUNBUFFERED": "1"}


@dataclass(frozen=True)
class Program:
    """A script or a command, written as for a shell: any `NAME=VALUE` words, the program, and its arguments."""

    words: list[str]
    variables: dict[str, str]
    text: str
    """The address and the Python code that it names."""

    @classmethod
    def parse(cls, address: str) -> "Program":
        try:
            words = [address] if os.path.isfile(os.path.expanduser(address)) else shlex.split(address)  # noqa: PTH111, PTH113
            words, variables = [os.path.expanduser(word) for word in words], {}  # noqa: PTH111
            while words and (assigned := re.fullmatch(r"(\w+)=(.*)", words[0])):
                variables[assigned[1]] = assigned[2]
                del words[0]
            code = [ast.unparse(tree) for file in map(_file, words) if file for tree in local_sources(file).values()]
        except (ValueError, SyntaxError, OSError) as error:
            raise InputError(f"cannot read {address} or a module that it imports: {error}") from error
        if not words or (words[0].endswith(".py") and not Path(words[0]).is_file()):
            raise InputError(f"there is no script {address}; give a Python script, a command or a URL")
        return cls(words, variables, "\n".join([address, *code]))

    @property
    def is_script(self) -> bool:
        return self.words[0].endswith(".py")

    @property
    def command(self) -> list[str]:
        return [sys.executable, str(Path(self.words[0]).absolute()), *self.words[1:]] if self.is_script else self.words

    @property
    def can_fork(self) -> bool:
        """Not on macOS, whose libraries do not survive it, nor if it sets variables that FastMCP reads on import."""
        return self.is_script and sys.platform == "linux" and "FASTMCP_" not in self.text

    def environment(self) -> dict[str, str]:
        """Our variables, but of the keys and tokens only those that the world names."""
        shared = {
            name: value
            for name, value in os.environ.items()
            if not (SECRET_NAME.search(name) or redact(value) != value)
            or re.search(rf"\b{re.escape(name)}\b", self.text)
        }
        return QUIET | shared | {name: os.path.expandvars(value) for name, value in self.variables.items()}

    def identity(self) -> str:
        variables = {name: value for name, value in self.variables.items() if not SECRET_NAME.search(name)}
        return digest(variables, [_content(word) for word in self.words])


def _file(word: str) -> Path | None:
    """The file that a word names: by its path, as `--option=path` or `path:object`, or as a module or its class."""
    path = word.rpartition("=")[2].partition(":")[0]
    module = path.replace(".", "/")
    names = (word, path, f"{module}.py", f"{module}/__main__.py", f"{module.rpartition('/')[0]}.py")
    # Unlike Path's, this test does not raise for a word that is too long to be a file's name.
    return next((Path(name) for name in names if os.path.isfile(name) and not name.endswith(".log")), None)  # noqa: PTH113


def _content(word: str) -> str:
    if not (file := _file(word)):
        return str(redact(word))
    rest = word.replace(str(file), "").replace("./", "")
    if file.suffix == ".py":
        return rest + source_hash(file)
    with file.open("rb") as opened:
        return rest + hashlib.file_digest(opened, "sha256").hexdigest()
