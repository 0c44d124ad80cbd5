"""The two consoles. Text printed on them is never read as markup."""

import re

from rich.console import Console

from maseval_hydra.secrets import redact

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: object) -> str:
    """Text from a user or a model, with no key in it and its control codes shown instead of obeyed."""
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], redact(str(text)).replace("\r\n", "\n"))


def tell(text: object, style: str | None = None) -> None:
    """A message about the run, on standard error. The terminal wraps it, so that a command in it can be copied."""
    err.print(plain(text), style=style, soft_wrap=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
