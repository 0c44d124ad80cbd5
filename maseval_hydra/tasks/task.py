"""A task: a prompt, the starting state of an environment, and evaluators."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from maseval_hydra.config import Schema, as_list
from maseval_hydra.tasks.team import Team


class Step(Schema):
    """One step of a worked solution: a tool call, or the answer."""

    tool: str | None = None
    args: dict[str, Any] = Field(default={})
    answer: str | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> "Step":
        if (self.tool is None) == (self.answer is None):
            raise ValueError("a step has either `tool` or `answer`")
        return self


class Task(Schema):
    id: str = Field(min_length=1)
    prompt: str = Field(pattern=r"\S")
    tools: Annotated[tuple[str | dict[str, Any], ...], BeforeValidator(as_list)] = ()
    """Toolsets by name, or as `{_target_: ...}`."""
    environment: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Each toolset's starting state, under its name."""
    evaluators: tuple[dict[str, Any], ...] = Field(min_length=1)
    """Each `{type: NAME, ...}` or `{_target_: ..., ...}`."""
    tags: dict[str, Any] = Field(default_factory=dict)
    solution: tuple[Step, ...] = ()
    teams: dict[Literal["single", "multi"], Team] = Field(default_factory=dict)
    """The task's own agents for these topologies."""
    persona: str | None = None
    """Instructions for the simulated user."""
    gold: str | None = None
    """A good response, shown to the judge."""
    judge: str | None = None
    """The judge that the task's file names; `judge.id` wins over it."""
    candidates: tuple[str, ...] = ()
    """Answers to choose among, the right one included. `audit` checks that listing them all does not pass."""

    def content(self) -> tuple[Any, ...]:
        """What the system can see or act on."""
        return self.id, self.prompt, self.tools, self.environment, self.persona
