"""The figures for each condition as rows of text, for the terminal and the report alike."""

from maseval_hydra.analysis.conditions import Condition
from maseval_hydra.analysis.wording import amount, dollars, points, span

Rows = list[dict[str, str]]


def quality(conditions: list[Condition]) -> Rows:
    k = str(min((len(each.pass_k) for each in conditions if each.rated), default=1))
    rows = []
    for each in conditions:
        row = {"graded": f"{each.graded} of {each.trials}", "pass rate [95%]": f"{each.passes} passed", "score": "-"}
        if each.rated and each.pass_rate is not None and each.interval:
            row["pass rate [95%]"] = f"{points(each.pass_rate)}% {span(each.interval)}"
        if each.rated and each.score is not None and each.score_interval:
            row["score"] = "{:.2f} [{:.2f}, {:.2f}]".format(each.score, *each.score_interval)
        if k != "1":
            for name, chances in ((f"pass@{k}", each.pass_at_k), (f"pass^{k}", each.pass_k)):
                row[name] = f"{chances[k]:.2f}" if each.rated else "-"
        rows.append(row)
    return _filled(rows)


def spend(conditions: list[Condition]) -> Rows:
    return _filled(
        [
            {
                "cost": dollars(each.totals["cost_usd"]),
                "per pass": "-" if each.cost_per_pass is None else dollars(each.cost_per_pass),
                "judge": dollars(each.totals["judge_cost_usd"]) if each.totals["judge_cost_usd"] else "-",
                "tokens/trial": amount(each.tokens_per_trial),
                "median": amount(each.seconds_median, " s"),
                "p95": amount(each.seconds_p95, " s"),
                "frontier": "yes" if each.frontier and len(conditions) > 1 else "-",
            }
            for each in conditions
        ]
    )


def _filled(rows: Rows) -> Rows:
    headers = [header for header in rows[0] if any(row[header] != "-" for row in rows)]
    return [{header: row[header] for header in headers} for row in rows]
