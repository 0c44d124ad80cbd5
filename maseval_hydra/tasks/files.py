"""Parse a YAML, JSON or JSON Lines file within the limits, and download one once."""

import gzip
import hashlib
import json
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path

from maseval_hydra.errors import InputError
from maseval_hydra.identity import digest
from maseval_hydra.secrets import without_secrets
from maseval_hydra.tasks.values import TOO_DEEP, Located, decimal
from maseval_hydra.terminal import tell

MAX_BYTES = 256 * 2**20
TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MB; split it"
JSON_LINES = (".jsonl", ".ndjson")
DOCUMENTS = (".yaml", ".yml", ".json", *JSON_LINES)


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def opened(path: Path) -> Iterator[IO[str]]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path) -> str:
    with opened(path) as file:
        if path.stat().st_size > MAX_BYTES or len(text := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise InputError(f"{path}: {TOO_LARGE}")
    return text


def parse(path: Path, faults: list[str] | None = None) -> Any:
    """What the file holds; for JSON Lines, a list of rows. `str()` of a number in it is the number as it was typed.

    Faults that leave the rest readable are added to `faults` if it is given, and raised together if not.
    """
    found = [] if faults is None else faults
    text = read_text(path)
    if suffix(path) in JSON_LINES and not re.match(r"\s*\[\s*\{", text):
        data = _Json(path, found).lines(text)
    elif suffix(path) in (".json", *JSON_LINES):
        data = _Json(path, found).document(text)
    else:
        from maseval_hydra.tasks.yaml_text import parse_yaml

        data = parse_yaml(text, path, found, MAX_BYTES)
    if found and faults is None:
        raise InputError.listing(found)
    return data


class _Json:
    def __init__(self, path: Path, faults: list[str]) -> None:
        self.path, self.faults, self.line = path, faults, 0
        self.decode = json.JSONDecoder(object_pairs_hook=self._mapping, parse_float=decimal, parse_constant=str).decode

    def document(self, text: str) -> Any:
        try:
            return self.decode(text)
        except json.JSONDecodeError as error:
            place = f"{self.path}, line {self.line or error.lineno}"
            advice = "; for one task on each line, name the file .jsonl" * (error.msg == "Extra data" and not self.line)
            seen = text[error.pos : error.pos + 20]
            raise InputError(f"{place}: not valid JSON at {seen!r}: {error.msg}{advice}") from None
        except (RecursionError, ValueError) as error:
            cause = TOO_DEEP if isinstance(error, RecursionError) else "a number is too long; put it in quotes"
            raise InputError(f"{self._place()}: {cause}") from None

    def lines(self, text: str) -> list[Any]:
        rows = []
        for self.line, line in enumerate(text.split("\n"), 1):
            try:
                if line.strip():
                    row = self.document(line)
                    rows.append(Located.at(self.line, row) if isinstance(row, dict) else row)
            except InputError as error:
                self.faults.append(str(error))
        return rows

    def _place(self) -> str:
        return f"{self.path}, line {self.line}" if self.line else str(self.path)

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            start = f"{pairs[0][0]}: {str(pairs[0][1])[:40]}"
            self.faults.append(f"{self._place()}: the key {key!r} is given twice in {{{start}, ...}}; keep one")
        return mapping


def fetch(url: str, checksum: str | None = None) -> Path:
    """The file at this address, downloaded once into the user's cache. `checksum` is its SHA-256."""
    import http.client
    import urllib.request

    shown = without_secrets(url)
    try:
        name = re.sub(r"[^\w.-]", "_", unquote(urlsplit(url).path).rpartition("/")[2]).strip(".")[-100:]
        target = user_cache_path("maseval-hydra") / "tasks" / digest(url, checksum) / (name or "download")
        if not target.exists():
            tell(f"Downloading {shown} to {target}")
            target.parent.mkdir(parents=True, exist_ok=True)
            with (
                tempfile.TemporaryDirectory(dir=target.parent) as folder,
                urllib.request.urlopen(url, timeout=60) as reply,
            ):
                if (reply.length or 0) > MAX_BYTES or len(content := reply.read(MAX_BYTES + 1)) > MAX_BYTES:
                    raise InputError(f"{shown}: {TOO_LARGE}")
                if reply.length:
                    raise OSError("the connection closed before the end")
                if content.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
                    raise InputError(f"{shown}: this is a web page; give the address of the raw file")
                (part := Path(folder, "part")).write_bytes(content)
                verify(part, checksum, shown)
                part.replace(target)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise InputError(f"{shown}: cannot be downloaded ({error}); or save it yourself and set tasks.path") from None
    verify(target, checksum, f"{target} (delete it to download it again)")
    return target


def verify(path: Path, checksum: str | None, shown: str) -> None:
    if checksum:
        with path.open("rb") as file:
            actual = hashlib.file_digest(file, "sha256").hexdigest()
        if actual != checksum.strip().lower().removeprefix("sha256:"):
            raise InputError(f"{shown}: its SHA-256 is {actual}, but the checksum asked for is {checksum}")
