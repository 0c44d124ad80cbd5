"""A team at work: it seats agents on the framework, each with its model, tools and delegates."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial

from maseval_hydra.environments.environment import Environment
from maseval_hydra.errors import explain
from maseval_hydra.frameworks.base import Chat, Framework, Seat
from maseval_hydra.meter import Meter, Scope
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.handle import Model, derive_seed
from maseval_hydra.models.reference import Reference
from maseval_hydra.runtime import in_thread
from maseval_hydra.tasks.task import Step
from maseval_hydra.tasks.team import Agent
from maseval_hydra.trial.calls import call_tool, delegation
from maseval_hydra.trial.spec import TrialSpec


@dataclass(frozen=True)
class Workspace:
    """One copy of the environment. Number 0 is the shared one."""

    number: int
    environment: Environment
    unplayed: deque[Step]


class Crew(ExitStack):
    def __init__(self, spec: TrialSpec, framework: Framework, gateway: Gateway, meter: Meter) -> None:
        super().__init__()
        self.spec, self.team, self.framework, self.gateway, self.meter = spec, spec.team, framework, gateway, meter
        self.graded_workspace = 0
        self.workspaces: dict[int, Workspace] = {}
        self._chats: dict[tuple[str, int], Chat] = {}

    def ask(self, agent: str, message: str) -> str:
        return self._ask(agent, self._workspace(self.graded_workspace), message)

    def ask_apart(self, messages: Mapping[str, str]) -> dict[str, str]:
        def ask(agent: str) -> str:
            try:
                return self._ask(agent, self._workspace(self._own_number(agent)), messages[agent])
            except Exception as error:
                self.meter.stop("agent_error", f"{agent} failed: {explain(error)}")

        replies = {agent: in_thread(partial(ask, agent))[1] for agent in messages}
        wait(replies.values())
        return {agent: reply.result() for agent, reply in replies.items()}

    def adopt(self, agent: str) -> None:
        self.graded_workspace = self._own_number(agent)

    def _own_number(self, agent: str) -> int:
        return 1 + self.team.agents.index(self.team[agent])

    def _workspace(self, number: int) -> Workspace:
        if number not in self.workspaces:
            try:
                with self.meter.clock.during(waiting=1):
                    environment = self.enter_context(Environment(self.spec.toolsets, self.spec.task.environment))
            except Exception as error:
                self.meter.stop("environment_error", f"the environment could not be set up: {explain(error)}")
            steps = deque(step for step in self.spec.task.solution if step.tool)
            self.workspaces[number] = Workspace(number, environment, steps)
        return self.workspaces[number]

    def _ask(self, agent: str, workspace: Workspace, message: str) -> str:
        if (key := (agent, workspace.number)) not in self._chats:
            self._chats[key] = self.enter_context(self._seated(self.team[agent], workspace, 0, None))
        return self._chats[key](message)

    def _delegate(self, agent: Agent, workspace: Workspace, depth: int, task: str, span_id: int) -> str:
        """Each delegation gets an agent with no past, so that two at once share nothing."""
        with self._seated(agent, workspace, depth, span_id) as chat:
            return chat(task)

    @contextmanager
    def _seated(self, agent: Agent, workspace: Workspace, depth: int, parent: int | None) -> Iterator[Chat]:
        system = self.spec.system
        scope = Scope(self.meter, agent.name, workspace=workspace.number)
        tools = [tool for toolset in agent.tools for tool in workspace.environment.tools[toolset]]
        tools += [
            delegation(to, partial(self._delegate, to, workspace, depth + 1)) for to in self._delegates(agent, depth)
        ]
        instructions = "\n\n".join(filter(None, [agent.instructions, system.system_prompt]))
        call = partial(call_tool, scope, {tool.name: tool for tool in tools})
        model = self._model(agent, scope, workspace, depth)
        chat = self.framework.start(Seat(agent.name, instructions, model, tools, call, self.meter, depth))

        def turn(message: str) -> str:
            scope.parent = parent
            with scope.span("agent", agent.name, message) as (scope.parent, span):
                span.outputs = reply = chat(message)
                self.meter.check()  # Whatever a framework says after it was stopped is no answer.
                return reply

        try:
            yield turn
        finally:
            if hasattr(chat, "close"):
                chat.close()

    def _delegates(self, agent: Agent, depth: int) -> list[Agent]:
        return [] if depth == self.team.max_depth else [self.team[name] for name in agent.delegates]

    def _model(self, agent: Agent, scope: Scope, workspace: Workspace, depth: int) -> Model:
        task, endpoint = self.spec.task, self.gateway.endpoint(self.spec.system.model_for(agent))
        seed = derive_seed(self.spec.system.seed, task.id, agent.name)
        if endpoint.transport:
            return Model(endpoint, scope, seed)
        answer = next((step.answer for step in reversed(task.solution) if step.answer is not None), "")
        routes = self._routes(agent, workspace, depth)
        return Model(endpoint, scope, seed, Reference(workspace.unplayed, answer, routes, self.framework.as_reply))

    def _routes(self, agent: Agent, workspace: Workspace, depth: int) -> dict[str, str]:
        """For each tool within the agent's reach, what it calls first on the shortest way there."""
        routes: dict[str, str] = {}
        waiting, seen = deque([(agent, "", depth)]), {agent.name}
        while waiting:
            holder, first, level = waiting.popleft()
            for toolset in holder.tools:
                routes = {tool.name: first or tool.name for tool in workspace.environment.tools[toolset]} | routes
            waiting += [
                (to, first or to.name, level + 1) for to in self._delegates(holder, level) if to.name not in seen
            ]
            seen.update(holder.delegates)
        return routes
