"""The user's hooks. One that fails is reported, and the sweep goes on."""

from collections.abc import Iterable

from maseval_hydra.errors import InputError, explain, unknown
from maseval_hydra.plugins import Spec, build_spec
from maseval_hydra.terminal import tell

HOOKS = ("on_sweep_start", "on_trial_start", "on_trial_end", "on_sweep_end")


class Callbacks:
    def __init__(self, specs: Iterable[Spec]) -> None:
        try:
            self._callbacks = [build_spec(spec) for spec in specs]
        except InputError as error:
            raise InputError(f"callbacks: {error}") from error
        self._reported: set[str] = set()
        for callback in self._callbacks:
            for name in dir(callback):
                if name.startswith("on_") and name not in HOOKS:
                    raise InputError(f"callback {type(callback).__name__}: {unknown('hook', name, HOOKS)}")

    def call(self, hook: str, *arguments: object) -> None:
        for callback in self._callbacks:
            try:
                if hasattr(callback, hook):
                    getattr(callback, hook)(*arguments)
            except (Exception, SystemExit) as error:
                if (where := f"{type(callback).__name__}.{hook}") not in self._reported:
                    self._reported.add(where)
                    tell(f"The callback {where} failed, and the sweep goes on: {explain(error)}", "yellow")
