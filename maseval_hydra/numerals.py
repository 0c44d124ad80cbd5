"""Numbers as people write them: `1,234.50`, `-$12`, `12%`, `3/4`, `1e3`."""

import math
import re
from dataclasses import dataclass

NUMBER = re.compile(
    r"""(?<![\w.,/])(?P<sign>[-\u2212])?(?:[$€£]\s?)?(?P<inner>[-\u2212])?
        (?P<digits>(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d+)(?:\.\d+)?|\.\d+)
        (?P<exponent>[eE][-+]?\d{1,3}(?!\d))?(?:/(?P<over>[1-9]\d*)(?![/\d]))?(?P<percent>\s?%)?
      | (?<=[-,/])(?P<bare>\d+(?:\.\d+)?)""",
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class Number:
    value: float
    percent: bool
    start: int
    end: int

    def equals(self, other: "Number", tolerance: float = 0, relative: float = 0) -> bool:
        """`12%` equals 12, and also 0.12."""
        values = [self.value]
        if self.percent != other.percent:
            values.append(self.value / 100 if self.percent else self.value * 100)
        margin = max(tolerance, relative * abs(other.value)) + 1e-12 * abs(other.value)
        return any(abs(value - other.value) <= margin for value in values)


def numbers_in(text: str) -> list[Number]:
    """Every number in a text, but not the digits inside a word such as `H003`."""
    found = []
    for match in NUMBER.finditer(text):
        value = float((match["digits"] or match["bare"]).replace(",", "") + (match["exponent"] or ""))
        value *= (-1 if match["sign"] or match["inner"] else 1) / float(match["over"] or 1)
        if math.isfinite(value):
            found.append(Number(value, bool(match["percent"]), *match.span()))
    return found


def parse_number(text: object) -> Number | None:
    """The number that the whole of the text is, if it is one."""
    text = str(text).strip()
    found = numbers_in(text)
    return found[0] if len(found) == 1 and (found[0].start, found[0].end) == (0, len(text)) else None
