"""What a trial leaves behind: plain data that every later step reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

Message = dict[str, Any]
"""A chat message in OpenAI's shape."""

GRADED = ("ok", "limit", "agent_error")
JUDGE, USER = "judge", "user"


@dataclass(frozen=True)
class Usage:
    """Cached tokens are part of the input tokens, and reasoning tokens of the output. An unknown cost is None."""

    model_calls: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    input_cost_usd: float | None = 0.0
    cost_usd: float | None = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @classmethod
    def total(cls, parts: Iterable["Usage"]) -> "Usage":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        sums: list[Any] = [None if None in column else sum(column) for column in columns]
        return cls(*sums)


@dataclass
class Span:
    """One step of a trial. Its place in `TrialRecord.spans` is its id, and a parent comes before its children.

    | kind       | inputs                                      | outputs               |
    | ---------- | ------------------------------------------- | --------------------- |
    | agent      | the message it was given                    | its reply             |
    | model      | {messages, kept, tools?, settings}          | the assistant message |
    | tool       | the arguments (text, if they were not JSON) | the result, as text   |
    | delegation | the arguments                               | the delegate's reply  |

    A model span holds only what is new since that agent's last call: its request was the first `kept` messages of
    the one before, then `messages`, with the same tools unless `tools` is there. Its name is the model's id.
    """

    kind: Literal["agent", "model", "tool", "delegation"]
    name: str
    agent: str
    parent: int | None
    start_ns: int
    end_ns: int = 0
    inputs: Any = None
    outputs: Any = None
    error: str | None = None
    usage: Usage | None = None
    party: str = "system"
    """Who acted: the `system` under test, the `judge` or the simulated `user`."""
    workspace: int = 0
    """Which copy of the environment the agent worked in."""

    @property
    def invalid(self) -> bool:
        """Whether this is a call that reached no tool, because of its name or its arguments."""
        return (self.error or "").startswith(("unknown tool", "invalid arguments"))


@dataclass(frozen=True)
class Evaluation:
    """One evaluator's finding. `score` is from 0 to 1, or None when it was not judged."""

    score: float | None
    reason: str
    passed: bool | None = None
    name: str = ""
    points: float = 1.0

    @classmethod
    def of(cls, passed: bool, reason: str) -> "Evaluation":
        return cls(float(bool(passed)), reason, bool(passed))


@dataclass(frozen=True)
class TrialRecord:
    trial_id: str
    task_id: str
    prompt: str
    status: str
    answer: str | None
    error: str | None
    start_ns: int
    end_ns: int
    seconds: float
    """The system's own time: without queueing, back-off, set-up, the simulated user and grading."""
    spans: list[Span]
    state: dict[str, Any] = field(default_factory=dict)
    """Each toolset's final state."""
    workspace: int = 0
    """The copy of the environment that was graded."""
    conversation: list[Message] = field(default_factory=list)
    """What the user and the system said to each other, from the prompt to the answer."""
    evaluations: list[Evaluation] = field(default_factory=list)
    grading_id: str = ""
    pricing_id: str = ""
    signals: list[str] = field(default_factory=list)
    not_applied: list[str] = field(default_factory=list)
    """Settings that a provider refused, each as `setting (model)`."""

    @property
    def graded(self) -> bool:
        return self.status in GRADED

    @property
    def passed(self) -> bool | None:
        if not self.graded:
            return None
        return self.status == "ok" and all(e.passed for e in self.evaluations if e.points)

    @property
    def score(self) -> float | None:
        possible = sum(e.points for e in self.evaluations)
        if not self.graded or not possible:
            return None
        return sum(e.points * (e.score or 0) for e in self.evaluations) / possible

    @cached_property
    def agents(self) -> dict[str, Usage]:
        by_agent: dict[str, list[Usage]] = {}
        for span in self.spans:
            if span.party == "system":
                by_agent.setdefault(span.agent, []).extend([span.usage] if span.usage else [])
        return {agent: Usage.total(parts) for agent, parts in by_agent.items()}

    @cached_property
    def usage(self) -> Usage:
        """The system's own, without the judge and the simulated user."""
        return Usage.total(self.agents.values())

    def usage_of(self, party: str) -> Usage:
        return Usage.total(span.usage for span in self.spans if span.usage and span.party == party)
