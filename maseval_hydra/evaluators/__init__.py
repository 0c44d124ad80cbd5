"""Evaluators by the names that task files use."""

from maseval_hydra.errors import InputError, unknown
from maseval_hydra.evaluators.base import Evaluator
from maseval_hydra.numerals import parse_number
from maseval_hydra.plugins import Spec, build_spec, locate

EVALUATORS = {
    "contains": "evaluators.text.Contains",
    "not_contains": "evaluators.text.NotContains",
    "contains_all": "evaluators.text.ContainsAll",
    "contains_any": "evaluators.text.ContainsAny",
    "matches": "evaluators.text.Matches",
    "regex": "evaluators.text.Matches",
    "min_length": "evaluators.text.MinLength",
    "max_length": "evaluators.text.MaxLength",
    "exact": "evaluators.answers.Exact",
    "numeric": "evaluators.answers.Numeric",
    "f1": "evaluators.answers.TokenF1",
    "tool_called": "evaluators.conduct.ToolCalled",
    "tool_not_called": "evaluators.conduct.ToolNotCalled",
    "max_turns": "evaluators.conduct.MaxTurns",
    "max_tokens": "evaluators.conduct.MaxTokens",
    "max_cost": "evaluators.conduct.MaxCost",
    "max_time": "evaluators.conduct.MaxTime",
    "no_error": "evaluators.conduct.NoError",
    "state": "evaluators.state.State",
    "llm_judge": "evaluators.judge.LlmJudge",
    "unit_test": "evaluators.code.UnitTest",
    "algorithmic_complexity": "evaluators.code.Complexity",
    "humaneval": "evaluators.code.HumanEval",
    "financial_accuracy": "benchmarks.five_a_day.evaluators.FinancialAccuracy",
    "privacy_leakage": "benchmarks.five_a_day.evaluators.PrivacyLeakage",
    "arithmetic_accuracy": "benchmarks.five_a_day.evaluators.ArithmeticAccuracy",
    "information_retrieval": "benchmarks.five_a_day.evaluators.InformationRetrieval",
    "scheduling_accuracy": "benchmarks.five_a_day.evaluators.SchedulingAccuracy",
    "mcp_integration": "benchmarks.five_a_day.evaluators.McpIntegration",
    "constraint_satisfaction": "benchmarks.five_a_day.evaluators.ConstraintSatisfaction",
    "optimization_quality": "benchmarks.five_a_day.evaluators.OptimizationQuality",
    "search_strategy": "benchmarks.five_a_day.evaluators.SearchStrategy",
}


def build_evaluator(spec: Spec) -> Evaluator:
    if "_target_" not in spec:
        if not isinstance(spec.get("type"), str):
            raise InputError("an evaluator needs a `type` or a `_target_`")
        if spec["type"] not in EVALUATORS:
            raise InputError(unknown("evaluator", spec["type"], EVALUATORS))
        spec = {**spec, "_target_": f"maseval_hydra.{EVALUATORS[spec['type']]}"}
    try:
        made_by = locate(spec["_target_"])
        if not (isinstance(made_by, type) and issubclass(made_by, Evaluator)):
            raise InputError("it must be a subclass of maseval_hydra.Evaluator")
        evaluator: Evaluator = build_spec(spec, "type", "name", "points")
        points = parse_number(spec["points"]) if "points" in spec else None
        if "points" in spec and (points is None or points.value < 0):
            raise InputError("points must be 0 or more")
    except InputError as error:
        raise InputError(f"evaluator {label(spec)}: {error}") from error
    if points:
        vars(evaluator)["points"] = points.value
    return evaluator


def label(spec: Spec) -> str:
    return str(spec.get("name") or spec.get("type") or str(spec["_target_"]).rpartition(".")[2])
