"""`model=reference`: no language model, but a player of the task's worked solution."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from maseval_hydra.models.replies import estimate_usage, tool_call
from maseval_hydra.records import Message
from maseval_hydra.tasks.task import Step


class Reference:
    """One agent's part. Agents in the same copy of the environment share `steps`, so each is played once."""

    max_in_flight: int | None = None

    def __init__(
        self, steps: deque[Step], answer: str, routes: Mapping[str, str], as_reply: Callable[[Message], Message]
    ) -> None:
        """`routes` says whom to call for a tool: the tool itself, or a delegate that can reach it."""
        self.steps, self.answer, self.routes, self.as_reply = steps, answer, routes, as_reply
        self._delegated_at = -1

    def prepare(self, tell: Callable[[str], None]) -> None:
        pass

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        message: Message = {"role": "assistant", "content": self.answer}
        if call := self._next_call():
            message = {"role": "assistant", "content": "", "tool_calls": [call]}
        elif any(tool["function"]["name"] == "final_answer" for tool in request.get("tools", [])):
            message |= {"content": "", "tool_calls": [tool_call("final_answer", {"answer": self.answer})]}
        message = self.as_reply(message)
        usage = estimate_usage(request, message)
        counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        return {"choices": [{"message": message}], "usage": counts}

    def _next_call(self) -> dict[str, Any] | None:
        if not self.steps or not (route := self.routes.get(self.steps[0].tool or "")):
            return None
        if route == self.steps[0].tool:
            return tool_call(route, self.steps.popleft().args)
        if self._delegated_at == len(self.steps):
            return None
        self._delegated_at = len(self.steps)
        return tool_call(route, {"task": f"Do your part of the worked solution, from {self.steps[0].tool} on."})
