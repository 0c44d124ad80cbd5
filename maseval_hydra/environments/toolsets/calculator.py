"""A toolset for arithmetic. It works in fractions, so 0.1 + 0.2 is 0.3."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Any

from maseval_hydra.errors import ToolError

MAX_CHARACTERS = 2000
MAX_BITS = 4000
DIGITS = 15
FORM = "Use only numbers without units or thousands separators, + - * / // % ** ( ), and "


@dataclass
class Calculator:
    def calculate(self, expression: str) -> str:
        """Work out an arithmetic expression.

        Args:
            expression: Numbers with + - * / // % ** and brackets, such as (12.5 + 3) * 4. It may also use abs, ceil,
                floor, max, min, round and sqrt.
        """
        if len(expression) > MAX_CHARACTERS:
            raise ToolError(f"The expression is longer than {MAX_CHARACTERS} characters.")
        try:
            return _show(_evaluate(ast.parse(" ".join(expression.replace("^", "**").split()), mode="eval").body))
        except ZeroDivisionError:
            raise ToolError("Division by zero.") from None
        except OverflowError:
            raise ToolError("A number is too large.") from None
        except (RecursionError, MemoryError):
            raise ToolError("The expression is nested too deeply.") from None
        except (SyntaxError, TypeError, ValueError):
            raise ToolError(f"That is not arithmetic. {FORM}{', '.join(FUNCTIONS)}.") from None


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _power(base: Fraction, exponent: Fraction) -> Fraction | float:
    if exponent.denominator == 1 and (_bits(base) - 1) * abs(exponent) <= MAX_BITS:
        return base**exponent.numerator
    if base < 0 and exponent.denominator != 1:
        raise ToolError("A negative number has no real root.")
    return float(base) ** float(exponent)


def _round(number: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as on paper and unlike in Python."""
    scale = Fraction(_power(Fraction(10), Fraction(int(places))))
    return math.floor(abs(number) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "round": _round,
    "sqrt": lambda number: _power(number, Fraction(1, 2)),
}


def _evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int() | float() as literal) if not isinstance(literal, bool):
            value = literal
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_evaluate(left), _evaluate(right))
        case ast.Call(ast.Name(name), args, []) if name in FUNCTIONS:
            value = FUNCTIONS[name](*map(_evaluate, args))
        case _:
            raise SyntaxError
    # A float's shortest text is the number that was meant. Fraction refuses an infinite one with OverflowError.
    exact = Fraction(repr(value)) if isinstance(value, float) and math.isfinite(value) else Fraction(value)
    return exact if _bits(exact) <= MAX_BITS else Fraction(float(exact))


def _show(number: Fraction) -> str:
    context = Context(prec=max(DIGITS, len(str(abs(int(number)))) + 2))
    return f"{context.normalize(context.divide(number.numerator, number.denominator)):f}"
