"""smolagents' CodeAgent, with its code run in the sandbox."""

import json
import keyword
import re
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import smolagents
from smolagents.local_python_executor import CodeOutput, InterpreterError, PythonExecutor

from maseval_hydra.environments import sandbox
from maseval_hydra.environments.sandbox.modules import MODULES
from maseval_hydra.environments.tools import jsonable
from maseval_hydra.errors import ToolError
from maseval_hydra.frameworks.base import Chat, Framework, Seat
from maseval_hydra.frameworks.smolagents import Quick, SmolagentsTool
from maseval_hydra.records import Message

# An answer that is not plain data, such as a Fraction, cannot leave the sandbox as it is. Exiting, unlike a stop by the
# host, keeps the variables for the user's next message.
FINAL_ANSWER = """
def final_answer(answer):
    try:
        _answer(answer)
    except ValueError:
        _answer(str(answer))
    raise SystemExit
"""


def python_name(tool: str) -> str:
    """Tool names may hold hyphens, which code cannot call."""
    name = re.sub(r"\W", "_", tool)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


class Executor(PythonExecutor):
    def __init__(self) -> None:
        self.sandbox = sandbox.Sandbox()
        self.state: dict[str, str] = {}
        self.answers: list[Any] = []

    def send_tools(self, tools: dict[str, smolagents.Tool]) -> None:
        functions = {name: partial(_call, tool) for name, tool in tools.items() if name != "final_answer"}
        self.sandbox.functions = {**functions, "_answer": self.answers.append}

    def send_variables(self, variables: dict[str, Any]) -> None:
        """A task gives none."""

    def __call__(self, code_action: str) -> CodeOutput:
        if not self.sandbox.alive:
            self.sandbox.run(FINAL_ANSWER)
        self.answers.clear()
        result = self.sandbox.run(code_action)
        if self.answers:
            return CodeOutput(self.answers[0], result.output, is_final_answer=True)
        if result.error is not None:
            self.state["_print_outputs"] = result.output  # Where CodeAgent looks for what failed code had printed.
            raise InterpreterError(result.error)
        return CodeOutput(result.value, result.output, is_final_answer=False)


def _call(tool: SmolagentsTool, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) > len(tool.inputs):
        raise ToolError(f"{tool.name} takes these arguments only: {', '.join(tool.inputs) or 'none'}")
    match args:
        case [dict(named)] if named and not kwargs and named.keys() <= tool.inputs.keys():
            args, kwargs = (), named  # smolagents' own tools take their arguments as one dict too.
    text = tool.seat.call(tool.tool.name, jsonable(dict(zip(tool.inputs, args, strict=False)) | kwargs))
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


class Agent(Quick, smolagents.CodeAgent):
    prompt_file = "code_agent.yaml"

    def __init__(self, seat: Seat, tags: str | None) -> None:
        super().__init__(seat, executor=Executor(), additional_authorized_imports=MODULES, code_block_tags=tags)

    def _setup_tools(self, tools: list[SmolagentsTool], add_base_tools: bool) -> None:
        for tool in tools:
            tool.name, tool.output_type = python_name(tool.name), "any"
        super()._setup_tools(tools, add_base_tools)


@dataclass(frozen=True)
class SmolagentsCode(Framework):
    code_block_tags: Literal["markdown"] | None = None
    """Code goes between `<code>` tags, or with "markdown" between fences."""

    @staticmethod
    def prepare() -> None:
        sandbox.prepare()

    def start(self, seat: Seat) -> Chat:
        return Agent(seat, self.code_block_tags).chat

    def as_reply(self, message: Message) -> Message:
        lines = [
            f"print({python_name(call['function']['name'])}(**{_literal(json.loads(call['function']['arguments']))}))"
            for call in message.get("tool_calls", [])
        ]
        code = "\n".join(lines) or f"final_answer({_literal(message['content'])})"
        block = f"```python\n{code}\n```" if self.code_block_tags else f"<code>\n{code}\n</code>"
        return {"role": "assistant", "content": f"Thought: I follow the worked solution.\n{block}"}


def _literal(value: object) -> str:
    """As Python, with an escape in any text at which CodeAgent would cut the reply or rewrite the code."""
    special = r"`|<(?=/?code>)|(?<=Observation):|(?<=Calling tools):|(?<=final)_(?=answer)"
    return re.sub(special, lambda found: f"\\x{ord(found[0]):02x}", repr(value))
