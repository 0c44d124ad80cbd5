"""A toolset that runs Python in the sandbox."""

from dataclasses import dataclass, field

from maseval_hydra.environments import sandbox
from maseval_hydra.environments.sandbox.cases import Case, check
from maseval_hydra.errors import ToolError


@dataclass
class PythonExecutor:
    """`function` and `examples` are what `test` checks. The agent sees them, so keep the graded cases out."""

    function: str = ""
    examples: list[Case] = field(default_factory=list)

    @staticmethod
    def prepare() -> None:
        sandbox.prepare()

    def execute(self, code: str) -> str:
        """Run a Python program and return what it printed, and the value of its last line if that is an expression.

        Each call starts afresh. The program has the common modules of the standard library, and no files or network.

        Args:
            code: The whole program.
        """
        result = sandbox.Sandbox().run(code)
        lines = [result.output.rstrip("\n"), result.error or result.value]
        text = "\n".join(filter(None, lines))
        if result.error:
            raise ToolError(text)
        return text or "The program ran and printed nothing."

    def test(self, code: str) -> str:
        """Run the task's example tests on a Python function, and report each one that fails.

        Args:
            code: A program that defines the function that the task asks for.
        """
        if not (self.function and self.examples):
            raise ToolError("This task has no example tests. Run your own with the execute tool.")
        passed, faults = check(self.function, self.examples, code)
        return "\n".join([f"{passed} of {len(self.examples)} examples passed.", *faults])
