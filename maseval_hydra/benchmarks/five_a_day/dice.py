"""Random draws that are the same in every version of Python, which promises that of `random()` alone."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice:
    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def roll(self, low: int, high: int, step: int = 1) -> int:
        return self.pick(range(low, high + 1, step))

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())
