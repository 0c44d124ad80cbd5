"""Build data from libyaml's events, which is several times faster than `yaml.load` and can be stopped at a limit.

Only what JSON would call a number or a boolean is one: `no`, `007`, `14:00` and dates are text, as are all keys.
"""

import re
from pathlib import Path
from typing import Any

import yaml
from yaml import AliasEvent, DocumentStartEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from maseval_hydra.errors import InputError
from maseval_hydra.tasks.values import MAX_DEPTH, TOO_DEEP, Located, SpelledTruth, decimal

NUMBER = re.compile(r"(0|-?[1-9][0-9]{0,99})|[-+]?((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+|[1-9](?=[eE]))([eE][-+]?[0-9]+)?")
WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **{"true": True, "false": False},
    **{text: SpelledTruth.of(text[0] == "T", text) for text in ("True", "TRUE", "False", "FALSE")},
}
BYTES_PER_VALUE = 25


def parse_yaml(text: str, path: Path, faults: list[str], max_bytes: int) -> Any:
    """Several documents are read as one list."""
    builder = _Builder(text, path, faults, max_bytes)
    try:
        starts = (event for event in iter(builder.next, None) if type(event) is DocumentStartEvent)
        documents = [document for _ in starts if (document := builder.value(builder.next(), 0)) is not None]
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        advice = "use plain spaces, not tabs or no-break ones, and put quotes around text that holds `: `"
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{context}; {advice}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.reason}") from None
    if len(documents) == 1:
        return documents[0]
    return [item for document in documents for item in (document if isinstance(document, list) else [document])]


class _Builder:
    def __init__(self, text: str, path: Path, faults: list[str], max_bytes: int) -> None:
        self.next: Any = yaml.CBaseLoader(text).get_event
        self.path, self.faults, self.max_bytes = path, faults, max_bytes
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = self.expanded = 0

    def value(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self.size
        value: Any
        if kind is AliasEvent:
            return self._alias(event)
        if kind is ScalarEvent:
            value = event.value
            self.size += len(value)
            if event.tag:
                value = self._tagged(event)
            elif not event.style:
                value = _scalar(value)
        elif depth > MAX_DEPTH:
            raise InputError(self._at(event, TOO_DEEP))
        elif kind is MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := self.next()) is not SequenceEndEvent:
                value.append(self.value(item, depth + 1))
        self.size += BYTES_PER_VALUE
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _mapping(self, start: Any, depth: int) -> Located:
        mapping = Located.at(start.start_mark.line + 1)
        while type(event := self.next()) is not MappingEndEvent:
            if type(event) is not ScalarEvent:
                raise InputError(self._at(event, "a key must be text; put quotes around text that starts with {{"))
            if (key := event.value) in mapping:
                self.faults.append(self._at(event, f"the key {key!r} is given twice; keep one"))
            mapping[key] = self.value(self.next(), depth)
        if "<<" in mapping:
            merged = mapping.pop("<<")
            for source in merged if isinstance(merged, list) else [merged]:
                if not isinstance(source, dict):
                    raise InputError(self._at(start, "<< merges mappings only"))
                mapping.update({key: value for key, value in source.items() if key not in mapping})
        return mapping

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise InputError(self._at(event, f"no anchor &{event.anchor} is complete here; if it is text, quote it"))
        value, size = self.anchors[event.anchor]
        self.size += size
        self.expanded += size
        if self.expanded > self.max_bytes:
            raise InputError(self._at(event, f"its aliases expand past the limit of {self.max_bytes >> 20} MB"))
        return value

    def _tagged(self, event: Any) -> Any:
        kind = event.tag.removeprefix("tag:yaml.org,2002:")
        if kind not in ("str", "timestamp", "int", "float", "bool", "null"):
            self.faults.append(
                self._at(event, f"the tag {event.tag} is not read; put quotes around text that starts with !")
            )
        return event.value if kind == "str" else _scalar(event.value)

    def _at(self, event: Any, cause: str) -> str:
        return f"{self.path}, line {event.start_mark.line + 1}: {cause}"


def _scalar(text: str) -> Any:
    if number := NUMBER.fullmatch(text):
        return int(text) if number[1] else decimal(text)
    return WORDS.get(text, text)
