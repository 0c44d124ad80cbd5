"""Build an object from a `_target_` and its fields: ours and the user's alike."""

import dataclasses
import inspect
import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from maseval_hydra.errors import InputError, explain, unknown

Spec = dict[str, Any]
"""`{_target_: dotted.name, **fields}`. Unlike Hydra's `instantiate`, `build` leaves `${...}` in a field as text."""


_ours = cache(pkgutil.resolve_name)  # The user's may be defined anew, as in a notebook.


def locate(target: str) -> Any:
    try:
        return _ours(target) if target.startswith("maseval_hydra.") else pkgutil.resolve_name(target)
    except Exception as error:
        lost = isinstance(error, ModuleNotFoundError) and error.name == target.partition(".")[0]
        hint = "; your modules must be in the folder that you run from" if lost else ""
        raise InputError(f"cannot load _target_ {target!r}: {explain(error)}{hint}") from error


def build(made_by: Any, fields: Mapping[str, Any]) -> Any:
    """Call a class or a function with fields. A dataclass has them checked against its types."""
    known, adapter = _inspect(made_by)
    if known is not None and (extra := fields.keys() - known):
        raise InputError("; ".join(unknown("field", name, known) for name in sorted(extra)))
    try:
        return adapter.validate_python(fields) if adapter else made_by(**fields)
    except (ValidationError, TypeError, ValueError) as error:
        raise InputError(explain(error)) from error


def build_spec(spec: Spec, *labels: str) -> Any:
    """Build from a spec, leaving out the keys that only label it."""
    if "_target_" not in spec:
        raise InputError("it needs a _target_, the dotted name of a class")
    return build(locate(spec["_target_"]), {k: v for k, v in spec.items() if k != "_target_" and k not in labels})


@cache
def _inspect(made_by: Any) -> tuple[set[str] | None, TypeAdapter[Any] | None]:
    parameters = inspect.signature(made_by).parameters.values()
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    known = None if open_ended else {parameter.name for parameter in parameters}
    if not dataclasses.is_dataclass(made_by):
        return known, None
    # A bare dataclass cannot be given a config, so it is wrapped. YAML's `value: 42` then fills a text field.
    config: Any = {"coerce_numbers_to_str": True, "arbitrary_types_allowed": True}
    return known, TypeAdapter(made_by | None, config=config)
