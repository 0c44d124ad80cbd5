"""Teams of equals who work apart and then vote. The vote reads only their answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from pydantic import PositiveInt

from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Team
from maseval_hydra.topologies.base import Crew, Topology, generalist

NUMBER = re.compile(r"(?<![\d.])-?\d+(?:,\d{3})*(?:\.\d+)?")
RECONSIDER = (
    "Other agents worked on the same request, each in a separate copy of the environment. Their answers:\n\n{}\n\n"
    "Weigh them against your own, and give your full answer again in the form that the request asked for. "
    "Your own earlier actions still stand, so do not repeat them."
)


@dataclass(frozen=True)
class Independent(Topology):
    """`n` agents, each with its own seed and copy of the environment. The winner's answer and state are graded."""

    n: PositiveInt = 3
    copies_environment = True

    def team(self, task: Task, toolsets: list[str]) -> Team:
        agent = generalist(task)
        copies = [{"name": f"agent_{i + 1}", "role": "solver", "delegates": ()} for i in range(self.n)]
        return Team(agents=tuple(agent.model_copy(update=update) for update in copies))

    def run(self, crew: Crew, message: str) -> str:
        answers = self.answers(crew, message)
        crew.adopt(winner := vote(answers))
        return answers[winner]

    def answers(self, crew: Crew, message: str) -> dict[str, str]:
        return crew.ask_apart({agent.name: message for agent in crew.team.agents})


@dataclass(frozen=True)
class Debate(Independent):
    """As `independent`, and before the vote each sees the others' answers and answers again, `rounds` times."""

    rounds: PositiveInt = 1

    def answers(self, crew: Crew, message: str) -> dict[str, str]:
        answers = super().answers(crew, message)
        for _ in range(self.rounds):
            seen = {name: "\n\n".join(f"{k}:\n{v}" for k, v in answers.items() if k != name) for name in answers}
            answers = crew.ask_apart({name: RECONSIDER.format(others) for name, others in seen.items()})
        return answers


def vote(answers: Mapping[str, str]) -> str:
    """The agent whose conclusion most others share; of those, the one whose words overlap most with the rest.

    A conclusion is the numbers of the last line, else its words. A tie goes to the earlier agent.
    """
    given = {name: text for name, text in answers.items() if text.strip()} or dict(answers)
    conclusions = {name: _conclusion(text) for name, text in given.items()}
    words = {name: _words(text) for name, text in given.items()}

    def support(name: str) -> tuple[int, float]:
        overlap = sum(len(words[name] & other) / (len(words[name] | other) or 1) for other in words.values())
        return list(conclusions.values()).count(conclusions[name]), round(overlap, 9)

    return max(given, key=support)


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold()))


def _conclusion(text: str) -> object:
    if "```" in text:  # The last line of a program concludes nothing.
        return _words(text)
    line = text.strip().rpartition("\n")[2]
    return [Decimal(number.replace(",", "")) for number in NUMBER.findall(line)] or _words(line)
