"""Evaluators that run the code in an answer. What it should return is never in the sandbox that runs it."""

import ast
import re
import textwrap
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from maseval_hydra.environments import sandbox
from maseval_hydra.environments.sandbox import Sandbox
from maseval_hydra.environments.sandbox.cases import MODULE, Case, brief, check, define, mismatch
from maseval_hydra.errors import ToolError
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation

FENCED = re.compile(r"```[\w+ \t-]*+\r?\n(.*?)(?:```[ \t\r]*+$|\Z)", re.DOTALL | re.MULTILINE)
FAULTS_SHOWN = 3
HUMANEVAL_WORK = 60_000_000_000
WORK_BOUND_SECONDS = 120
"""Far more than a bound on work allows, so that the bound decides and the machine's speed does not."""


@dataclass(frozen=True)
class CodeEvaluator(Evaluator):
    function: Annotated[str, Field(pattern=r"^[^\W\d]\w*$")]

    @staticmethod
    def prepare() -> None:
        sandbox.prepare()

    def defines(self, code: str) -> bool:
        return bool(re.search(rf"^(def +{self.function} *\(|{self.function} *=)", code, re.MULTILINE))

    def code(self, answer: str) -> str:
        """The last fenced block that defines the function; else the first block, or the whole answer."""
        blocks = FENCED.findall(answer) or [answer]
        return next((code for code in map(textwrap.dedent, reversed(blocks)) if self.defines(code)), blocks[0])


@dataclass(frozen=True)
class UnitTest(CodeEvaluator):
    """Scores the share of hidden cases, each `{args: [...], expected: ...}`, that the answer's function gets right.

    `prelude` is code that runs first, such as imports that the prompt promised. A tuple equals a list, and floats may
    differ by rounding.
    """

    cases: Annotated[list[Case], Field(min_length=1)]
    prelude: str = ""

    def evaluate(self, trial: TrialView) -> Evaluation:
        passed, faults = check(self.function, self.cases, self.prelude, self.code(trial.answer))
        reason = "; ".join([f"{passed} of {len(self.cases)} cases passed", *faults[:FAULTS_SHOWN]])
        return Evaluation(passed / len(self.cases), reason)


class LargeCase(TypedDict):
    args: str | list[Any]
    expected: Any


@dataclass(frozen=True)
class Complexity(CodeEvaluator):
    """Passes if the answer's function is right on large inputs, each within a bound on work.

    A case's `args` is the list of arguments, or a Python expression that makes it, such as
    `"[[i * 37 % 101 for i in range(50_000)]]"`. `work` counts WebAssembly instructions, so it is alike on any machine:
    one pass of a short Python loop takes 2,000 to 10,000. The reason reports the work done, to set the bound by.
    """

    cases: Annotated[list[LargeCase], Field(min_length=1)]
    work: Annotated[int, Field(gt=0)] = 5_000_000_000
    prelude: str = ""

    def __post_init__(self) -> None:
        for case in self.cases:
            _must_parse(_arguments(case), f"args {brief(case['args'])}")

    def evaluate(self, trial: TrialView) -> Evaluation:
        most = 0
        for number, case in enumerate(self.cases, 1):
            box = Sandbox(seconds=WORK_BOUND_SECONDS, module=MODULE)
            _must_run(box, f"__arguments__ = [*{_arguments(case)}]", f"the args of case {number}")
            box.work = self.work
            if fault := define(box, self.function, self.prelude, self.code(trial.answer)):
                return Evaluation.of(False, fault)
            result = box.call(f"lambda: {self.function}(*__arguments__)")
            if fault := mismatch(result, case["expected"]):
                return Evaluation.of(False, f"on large case {number}, {self.function} {fault}")
            most = max(most, result.work)
        return Evaluation.of(True, f"right on every large case, with at most {most:,} of {self.work:,} units of work")


@dataclass(frozen=True)
class HumanEval(CodeEvaluator):
    """Passes if `test`'s `check(candidate)` does. The answer is the whole function, or the body that `stub` lacks.

    The test runs in a second sandbox, and only plain data passes between the two.
    """

    stub: str
    test: str

    def __post_init__(self) -> None:
        _must_parse(f"{self.stub}\n{self.test}", "the stub, followed by the test,")

    def evaluate(self, trial: TrialView) -> Evaluation:
        solution = Sandbox(seconds=WORK_BOUND_SECONDS, work=HUMANEVAL_WORK, module=MODULE)
        left = HUMANEVAL_WORK

        def candidate(*args: Any, **kwargs: Any) -> Any:
            nonlocal left
            result = solution.call(self.function, args, kwargs)
            left -= result.work
            solution.work = max(left, 1)
            if result.error is not None:
                raise ToolError(result.error)
            return result.value

        checker = Sandbox(functions={"candidate": candidate}, module=MODULE)
        # Some tests call the function by its own name, and some call helpers from the stub.
        _must_run(checker, f"{self.stub}\n{self.test}\n{self.function} = candidate", "the test")
        fault = define(solution, self.function, *self._programs(self.code(trial.answer), solution))
        fault = fault or checker.run("check(candidate)").error
        return Evaluation.of(not fault, (fault or "every test passed").removeprefix("ToolError: "))

    def _programs(self, code: str, box: Sandbox) -> list[str]:
        def compiles(program: str) -> bool:
            return bool(box.call("lambda program: bool(compile(program, '', 'exec'))", [program]).value)

        if self.defines(code) and compiles(code):
            return [self.stub, code]
        # A body comes indented, flush left, or indented but for a first line that lost its spaces.
        bodies = [code, textwrap.indent(textwrap.dedent(code), "    "), f"    {code.lstrip()}"]
        whole = [f"{self.stub.rstrip()}\n{body}" for body in bodies]
        return [next(filter(compiles, whole), whole[0])]


def _arguments(case: LargeCase) -> str:
    return f"({case['args']}\n)"


def _must_parse(code: str, what: str) -> None:
    try:
        ast.parse(code)
    except SyntaxError as error:
        raise ValueError(f"{what} is not valid Python: {error.msg}") from None


def _must_run(box: Sandbox, code: str, what: str) -> None:
    """The task's own code failing is the grader's error, and not the answer's."""
    if error := box.run(code).error:
        raise RuntimeError(f"{what} failed to run: {error}")
