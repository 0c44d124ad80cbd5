"""Thresholds for CI. What is ungraded or unknown counts against passing."""

from maseval_hydra.analysis.compare import Comparison
from maseval_hydra.analysis.statistics import EPSILON
from maseval_hydra.terminal import count


def failures(
    comparison: Comparison, min_pass_rate: float | None, max_drop: float | None, max_cost_ratio: float | None
) -> list[str]:
    """Why the gate fails; empty if it passes."""
    found = []
    for each in comparison.conditions:
        if min_pass_rate is not None and each.worst_case_pass_rate < min_pass_rate - EPSILON:
            doubt = " if its ungraded trials fail" if each.ungraded else ""
            found.append(f"{each.label} passes {each.worst_case_pass_rate:.4g}{doubt}; the least is {min_pass_rate:g}")
    if max_drop is None and max_cost_ratio is None:
        return found
    if not comparison.comparisons:
        found.append("there is no pair of conditions to compare")
    compared = [side for pair in comparison.comparisons for side in (pair.condition, pair.baseline)]
    for each in comparison.conditions:
        if compared and each.condition not in compared and not comparison.baseline.items() <= each.condition.items():
            found.append(f"{each.label} has no baseline to be held to")
    for pair in comparison.comparisons:
        name = f"{pair.label} against {pair.baseline_label}"
        if pair.worst_case_difference is None:
            found.append(f"{name}: no task was graded under both")
            continue
        if max_drop is not None and -pair.worst_case_difference > max_drop + EPSILON:
            doubt = " if the ungraded trials go against it" if pair.ungraded else ""
            found.append(f"{name}: drops {-pair.worst_case_difference:.4g}{doubt}; the most is {max_drop:g}")
        if max_cost_ratio is None:
            continue
        if pair.ungraded:
            found.append(f"{name}: the cost ratio is unknown, with {count(pair.ungraded, 'trial')} ungraded")
        elif pair.cost_ratio is None:
            found.append(f"{name}: there is no cost ratio, as a cost is unknown or the baseline's is 0")
        elif pair.cost_ratio > max_cost_ratio + EPSILON:
            found.append(f"{name}: costs {pair.cost_ratio:.4g} times as much; the most is {max_cost_ratio:g}")
    return found
