"""From overrides to one checked Config for each job. Hydra stops here."""

import copy
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import CachingConfigRepository
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra._internal.defaults_list import create_defaults_list
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import ConfigCompositionException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from pydantic import ValidationError

from maseval_hydra import secrets
from maseval_hydra.config import Config, flatten
from maseval_hydra.errors import InputError, explain
from maseval_hydra.identity import forget_edited_modules
from maseval_hydra.sweep.overrides import choosing, hydra_errors, quoted, refuse_secrets, unknown_key

PACKAGE = Path(__file__).parents[1]
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent
GROUPS = ("topology", "framework", "model", "tasks", "executor", "experiment")
MAX_JOBS = 10_000


def enter_working_folder() -> None:
    """Read `.env`, and let `_target_` find the user's modules: last, so that their `email.py` hides no library."""
    load_dotenv(Path(".env"), encoding="utf-8-sig")
    secrets.remember_environment()
    forget_edited_modules()
    importlib.invalidate_caches()
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


@contextmanager
def hydra_app(overrides: Sequence[str], config_dir: str | None = None) -> Iterator[Hydra]:
    """Hydra on the shipped `conf/` and `experiments/`, with the working folder's own in front of them."""
    enter_working_folder()
    refuse_secrets(overrides)
    version.setbase("1.3")
    search = create_config_search_path(f"file://{SHIPPED / 'conf'}")
    for folder in (Path("conf"), *([Path(config_dir)] if config_dir else [])):
        if folder.is_dir():
            search.prepend("working folder", f"file://{folder.absolute()}")
    store = ConfigStore.instance()
    store.store("defaults_of_schema", Config.model_construct().model_dump())
    store.repo.pop("experiment", None)
    with hydra_errors():
        for file in [*(SHIPPED / "experiments").glob("*.yaml"), *Path("experiments").glob("*.yaml")]:
            store.store(file.stem, OmegaConf.load(file), group="experiment", package="_global_")
        yield Hydra("maseval-hydra", ConfigLoaderImpl(search))


def compose(
    app: Hydra, overrides: Sequence[str], multirun: bool, name: str = "config"
) -> tuple[DictConfig, list[Config]]:
    """Hydra's own settings, and each job's config."""
    loader, overrides = app.config_loader, list(map(quoted, overrides))
    assert isinstance(loader, ConfigLoaderImpl)
    master = loader.load_configuration(name, list(overrides), RunMode.MULTIRUN)
    HydraConfig.instance().set_config(master)
    if not master.hydra.sweeper._target_.endswith(".BasicSweeper"):
        raise InputError("a sweep is planned whole before it starts, which only hydra/sweeper=basic allows")
    parser = OverridesParser.create(config_loader=loader)
    given = [override for override in parser.parse_overrides(list(overrides)) if not override.is_hydra_override()]
    sweeper: Any = OmegaConf.to_container(master.hydra.sweeper)
    if multirun or sweeper["params"] or master.hydra.mode == RunMode.MULTIRUN:
        given = parser.parse_overrides([f"{k}={v}" for k, v in (sweeper["params"] or {}).items()]) + given
    else:
        loader.validate_sweep_overrides_legal(given, RunMode.RUN, from_shell=True)
    for override in given:
        if isinstance(override.value(), list) and (group := override.key_or_group) in GROUPS:
            raise InputError(
                f"a list would merge the choices of {group}; to sweep over them, write A,B without brackets"
            )
    _refuse_too_many(given)
    (jobs,) = BasicSweeper.split_arguments(given, None)
    return master.hydra, list(map(checked, _job_configs(loader, parser, name, jobs)))


def _refuse_too_many(overrides: list[Override]) -> None:
    jobs = 1
    for override in {override.get_key_element(): override for override in overrides}.values():
        if override.is_sweep_override() and override.is_discrete_sweep():
            jobs *= sum(1 for _ in zip(range(MAX_JOBS + 1), override.sweep_string_iterator(), strict=False))
    if jobs > MAX_JOBS:
        raise InputError(f"a sweep may have at most {MAX_JOBS:,} jobs; split it")


def _job_configs(
    loader: ConfigLoaderImpl, parser: OverridesParser, name: str, jobs: list[list[str]]
) -> Iterator[DictConfig]:
    """Hydra's composing, with each file read once, each choice of groups merged once, and none of its own keys."""
    repository, parse = CachingConfigRepository(loader.repository), cache(parser.parse_override)

    @cache
    def is_choice(text: str) -> bool:
        return repository.group_exists(parse(text).key_or_group) and not isinstance(parse(text).value(), dict)

    @lru_cache(maxsize=64)
    def merged(*choices: str) -> Any:
        listed = partial(create_defaults_list, repository, name, list(map(parse, choices)), skip_missing=False)
        try:
            defaults = listed(prepend_hydra=False).defaults
        except ConfigCompositionException:  # An experiment chooses from Hydra's groups too.
            defaults = [d for d in listed(prepend_hydra=True).defaults if not (d.package or "").startswith("hydra")]
        return OmegaConf.merge(*(loader._load_single_config(default, repository).config for default in defaults))

    for job in jobs:
        config = copy.deepcopy(merged(*filter(is_choice, job)))
        OmegaConf.set_struct(config, True)
        loader._apply_overrides_to_config([parse(text) for text in job if not is_choice(text)], config)
        yield config


def checked(config: DictConfig) -> Config:
    with open_dict(config):
        config.pop("hydra", None)
    data: Any = OmegaConf.to_container(config, resolve=True)
    if group := next((group for group in GROUPS if isinstance(data.get(group), str)), None):
        raise InputError(choosing(group, data[group]))
    for key, value in flatten(data).items():
        if isinstance(value, str):
            named = secrets.SECRET_NAME.search(key) and not key.startswith("tasks.")
            secrets.remember(*secrets.url_secrets(value), value if named else None)
    try:
        result = Config(**data)
        result.role_models()
    except ValidationError as error:
        extra = [".".join(map(str, fault["loc"])) for fault in error.errors() if fault["type"] == "extra_forbidden"]
        refuse_secrets(f"{key}=" for key in extra)
        raise InputError("; ".join(map(unknown_key, extra)) + _files_with(extra) or explain(error)) from None
    return result


def _files_with(keys: list[str]) -> str:
    """Composing forgets where a key came from, so the working folder's files are searched for it."""
    files = [*Path("conf").rglob("*.yaml"), *Path("experiments").glob("*.yaml")]
    found = [str(file) for file in files if any(f"{key.rpartition('.')[2]}:" in file.read_text() for key in keys)]
    return f" (see {', '.join(found)})" if found else ""
