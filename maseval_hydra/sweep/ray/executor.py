"""The driver's side: it deals trials to workers, answers them with its one governor, and replaces those that die."""

import asyncio
import os
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from maseval_hydra import runtime
from maseval_hydra.config import Config
from maseval_hydra.errors import InputError
from maseval_hydra.models.governor import Governor, Outcome
from maseval_hydra.models.transports import api_key
from maseval_hydra.records import TrialRecord
from maseval_hydra.sweep.executors import Deliver, Needs, Result
from maseval_hydra.sweep.ray.luggage import Luggage
from maseval_hydra.sweep.ray.worker import Letter, Worker
from maseval_hydra.trial.spec import TrialSpec

MAX_DEATHS = 3
PATIENCE = 300


@dataclass(eq=False)
class Link:
    """A living worker, and what it holds."""

    actor: Any
    trials: set[int] = field(default_factory=set)
    turns: Counter[tuple[str, bool]] = field(default_factory=Counter)
    asking: set[asyncio.Task[None]] = field(default_factory=set)
    letters: list[Letter] = field(default_factory=list)

    def send(self, *letter: Any) -> None:
        """Letters of one turn of the loop go in one call, since a call costs far more than its size."""
        if not self.letters:
            asyncio.get_running_loop().call_soon(self._flush)
        self.letters.append(letter)

    def _flush(self) -> None:
        letters, self.letters = self.letters, []
        self.actor.post.remote(letters)


class Ray:
    """Apart from `prepare` and `submit`, all of it runs on the shared loop, as the governor does."""

    def __init__(self, settings: Config, governor: Governor, deliver: Deliver) -> None:
        self.settings, self.governor, self.deliver = settings, governor, deliver
        self.links: list[Link] = []
        self.work: dict[int, tuple[TrialSpec, TrialRecord | None]] = {}
        self.backlog: deque[int] = deque()
        self.deaths: Counter[int] = Counter()

    def prepare(self, needs: Needs, tell: Callable[[str], None]) -> None:
        self.needs, self.tell, self.luggage = needs, tell, Luggage.pack(needs)
        for model in needs.models:
            api_key(model)
        if not self.settings.executor.address:  # Our own Ray was started with a home folder of its own.
            self.luggage.variables["HOME"] = os.environ.get("HOME", "")
        one_copy = any(model.provider == "local" for model in needs.models)
        workers = 1 if one_copy else max(1, min(int(ray.cluster_resources().get("CPU", 0)), self.settings.concurrency))
        running = runtime.submit(self._run(workers))

        def stop() -> None:
            running.cancel()
            with suppress(RayError):
                ray.get([link.actor.close.remote() for link in list(self.links)], timeout=0.5)

        runtime.at_sweep_end(stop)

    def submit(self, key: int, spec: TrialSpec, stored: TrialRecord | None) -> None:
        async def queue() -> None:
            self.work[key] = spec, stored
            self.backlog.append(key)
            self._deal()

        runtime.submit(queue())

    def _deal(self) -> None:
        while self.backlog and self.links:
            key, link = self.backlog.popleft(), min(self.links, key=lambda link: len(link.trials))
            link.trials.add(key)
            link.send("submit", key, *self.work[key])

    async def _run(self, workers: int) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(workers):
                    group.create_task(self._keep_one())
                idle = 0
                while (idle := 0 if self.links else idle + 1) < PATIENCE:
                    await asyncio.sleep(1)
                raise InputError(f"the Ray cluster had no free CPU for a worker for {PATIENCE} s")
        except* Exception as errors:
            self.deliver(errors.exceptions[0])

    async def _keep_one(self) -> None:
        options: dict[str, Any] = {"num_cpus": 1, "max_concurrency": 3, "scheduling_strategy": "SPREAD"}
        failed_starts = 0
        while True:
            link = Link(ray.remote(**options)(Worker).remote())
            try:
                await link.actor.unpack.remote(self.luggage)
                await link.actor.prepare.remote(self.needs)
                self.links.append(link)
                self._deal()
                while True:
                    for letter in await link.actor.collect.remote():
                        await self._read(link, *letter)
            except RayError as error:
                failed_starts += link not in self.links
                if isinstance(error, RayTaskError) or failed_starts >= MAX_DEATHS:
                    cause = str(getattr(error, "cause", error)).strip().splitlines()[-1]
                    raise InputError(
                        f"a Ray worker failed: {cause}. Every node needs this version of maseval-hydra"
                    ) from error
                await self._bury(link)

    async def _read(self, link: Link, name: str, *arguments: Any) -> None:
        if name == "admit":
            link.asking.add(task := asyncio.create_task(self._admit(link, *arguments)))
            task.add_done_callback(link.asking.discard)
        elif name == "settle":
            link.turns[arguments[0], arguments[1]] -= 1
            await self.governor.settle(*arguments)
        else:
            (result,) = arguments
            if isinstance(result, Result) and result.final:
                link.trials.remove(result.key)
                del self.work[result.key]
            elif isinstance(result, Result):  # Should the worker die now, only the grading is done again.
                self.work[result.key] = self.work[result.key][0], result.record
            self.deliver(result)

    async def _admit(self, link: Link, ticket: int, service: str, ceiling: int | None, retry: bool) -> None:
        refusal = await self.governor.admit(service, ceiling, retry)
        link.turns[service, retry] += refusal is None
        link.send("answer", ticket, refusal)

    async def _bury(self, link: Link) -> None:
        """Free the turns that a dead worker held, and deal its trials again."""
        ray.kill(link.actor)
        if link in self.links:
            self.links.remove(link)
            self.tell(f"A Ray worker died; its {len(link.trials)} unfinished trials run again.")
        for task in link.asking:
            task.cancel()
        for service, retry in link.turns.elements():
            await self.governor.settle(service, retry, "", Outcome())
        self.deaths.update(link.trials)
        for key in link.trials:
            if self.deaths[key] < MAX_DEATHS:
                self.backlog.append(key)
            else:
                self.tell(
                    f"Task {self.work.pop(key)[0].task.id} lost {MAX_DEATHS} workers, and is left for the next run."
                )
                self.deliver(Result(key, None))
        self._deal()
