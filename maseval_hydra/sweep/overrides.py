"""Check a command's overrides before Hydra can save them, and word Hydra's errors in one line."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException

from maseval_hydra.config import described_keys
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.secrets import SECRET_NAME, redact, url_secrets


def refuse_secrets(overrides: Iterable[str]) -> None:
    for override in overrides:
        key, _, value = (part.strip("+~'\"") for part in override.partition("="))
        owner = key.rpartition(".")[0].removesuffix(".params") or "model"
        in_mapping = any(
            SECRET_NAME.search(name) for name in re.findall(r"[{,]\s*([\w-]+)\s*:", value) if value[0] in "{["
        )
        named = (SECRET_NAME.search(key) or in_mapping) and not key.startswith("tasks.")
        if ".extra_headers" in key and named:
            if "${oc.env:" in value and redact(value) == value:
                continue
            raise InputError(f"{key} holds a secret, which a command line would leak; give it as '${{oc.env:NAME}}'")
        no_name = (
            key.endswith("api_key_env")
            and value not in (*os.environ, "null")
            and not re.fullmatch(r"[A-Z_][A-Z\d_]*", value)
        )
        if url_secrets(value.replace("\\", "")):
            way = "MLFLOW_TRACKING_URI" if key == "tracking.uri" else f"a variable, and give {key}='${{oc.env:NAME}}'"
            raise InputError(f"the address in {key} holds a secret, which a command line would leak; put it in {way}")
        if named or no_name or redact(value) != value.encode(errors="replace").decode():
            raise InputError(
                f"{redact(key)} holds a key, which a command line would leak; "
                f"put it in the environment or in .env, and give the variable's name as {owner}.api_key_env=NAME"
            )


def quoted(override: str) -> str:
    """Quote a single value that Hydra's grammar cannot read bare, such as a path with an accent, `~` or brackets."""
    key, equals, value = override.partition("=")
    if not equals or re.search(r"[,]|^[\[{'\"]", value) or re.fullmatch(r"[\w./:-]*", value, re.ASCII):
        return override
    try:
        OverridesParser.create().parse_override(override)
    except HydraException:
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    return override


def unknown_key(key: str) -> str:
    keys = [*described_keys(), "experiment", "model", "tasks", "executor"]
    keys += [f"{party}.{k.partition('.')[2]}" for party in ("judge", "user") for k in keys if k.startswith("model.")]
    if key.startswith(("topology.", "framework.")):
        return f"the chosen {key.partition('.')[0]} has no setting {key}; see --cfg job, or add it as +{key}=..."
    if any(key.startswith(f"{known}.") for known, (default, _) in described_keys().items() if default == {}):
        return f"{key} is a new entry, so write it with a plus: +{key}=..."
    message = unknown("key", key, keys)
    return message if "did you mean" in message else f"unknown key {key!r}; maseval-hydra --help lists them all"


def _missing(group: str, name: str, options: Iterable[str]) -> str:
    if group.startswith("experiment/"):
        return choosing(group.removeprefix("experiment/"), name)
    if (file := Path("experiments" if group == "experiment" else f"conf/{group}", f"{name}.yml")).exists():
        return f"Hydra reads only .yaml files; rename {file}"
    if group.partition("/")[0] == "tasks" and ("." in name or "/" in group):
        return "tasks= names a shipped benchmark; give your own file as tasks.path=FILE"
    return unknown(group or "config", name, options)


def choosing(group: str, name: str) -> str:
    return f"{group} is a group; in an experiment, choose from it with `defaults: [{{override /{group}: {name}}}]`"


@contextmanager
def hydra_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        raise InputError(_missing(group, name, error.options or [])) from error
    except OverrideParseException as error:
        key = error.override.partition("=")[0]
        hint = (
            f"quote text for both the shell and Hydra, as in {key}=\"'some, text'\""
            if "=" in error.override
            else "write KEY=VALUE"
        )
        raise InputError(f"cannot read the override {error.override!r}; {hint}") from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        text = " ".join(f"{error} {error.__cause__ or ''}".split())
        if found := re.match(r"Could not override '([^']+)'", text):
            text = unknown_key(found[1])
        elif found := re.match(r"Ambiguous value for argument '(.*?)' 1\.", text):
            text = f"{found[1]} has several values: add -m to sweep over them, write a list as [a,b], or quote the text"
        elif found := re.match(r"Interpolation key '(.*?)' not found full_key: (\S+)", text):
            text = f"{found[2]}: there is no key {found[1]}; to keep ${{{found[1]}}} as text, put a backslash before it"
        raise InputError(text) from error
