"""Grade stored trials again after a change of judge or rubric, or grade traces made elsewhere. No agent runs."""

import argparse
import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from maseval_hydra.config import SWEEP_KEYS, Config
from maseval_hydra.errors import InputError

SETTINGS = ("judge", *(key for key in SWEEP_KEYS if key != "fresh"))


def configure(parser: argparse.ArgumentParser) -> None:
    about = "trace files; settings such as judge.id=MODEL; or filters on stored trials, as for export"
    parser.add_argument("words", nargs="*", metavar="TRACE | KEY=VALUE", help=about)
    parser.add_argument("--case", type=Path, metavar="FILE", help="what to grade the traces against")
    parser.add_argument("--all", action="store_true", help="grade every sweep again, not only the latest")


def main(args: argparse.Namespace) -> int:
    traces = [word for word in args.words if "=" not in word or Path(word).is_file()]
    settings = [word for word in args.words if word.lstrip("+~").partition("=")[0].partition(".")[0] in SETTINGS]
    filters = [word for word in args.words if word not in traces and word not in settings]
    if bool(traces) != bool(args.case) or (traces and filters):
        raise InputError("give traces and a case together, with no filter: grade TRACE... --case FILE [judge.id=MODEL]")
    return _grade_traces(traces, args.case, settings) if traces else _grade_stored(filters, args.all, settings)


def _grade_traces(traces: list[str], case: Path, settings: list[str]) -> int:
    from maseval_hydra.analysis.cases import criteria
    from maseval_hydra.launch import launch
    from maseval_hydra.sweep.compose import compose, hydra_app
    from maseval_hydra.sweep.traces import plan_traces

    with hydra_app(settings) as app:
        _, configs = compose(app, settings, multirun=False)
    planner = partial(plan_traces, list(map(Path, traces)), case)
    frame = launch(configs, ["grade", *traces, "--case", str(case), *settings], planner, view=criteria)
    return int(frame is not None and frame["passed"].isna().any())


def _grade_stored(filters: list[str], everything: bool, settings: list[str]) -> int:
    from maseval_hydra.cli import dispatch, sweep
    from maseval_hydra.sweep.plan import Plan, make_plan
    from maseval_hydra.tracking.journal import Journal
    from maseval_hydra.tracking.results import load_results

    frame, status = load_results(*filters, everything=everything, details=False), 0
    if frame.empty:
        raise InputError("the latest sweep has no finished trial to grade")

    def planner(configs: Sequence[Config], arguments: Sequence[str]) -> Plan:
        plan = make_plan([config.model_copy(update={"fresh": False}) for config in configs], arguments)
        plan.only_grade = set(frame["trial_id"])
        return plan

    with closing(Journal.existing()) as journal:
        query = "SELECT arguments FROM sweeps WHERE id = ?"
        commands = [json.loads(journal.db.execute(query, (key,)).fetchone()[0]) for key in frame["sweep_id"].unique()]
    for command in commands:
        again = [*command, *settings]
        status = max(status, dispatch(again) if command[:1] == ["grade"] else sweep.main(again, planner))
    return status
