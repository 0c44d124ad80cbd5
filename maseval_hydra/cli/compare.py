"""Say which condition is better, by how much and at what cost."""

import argparse
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING

from maseval_hydra.cli.selection import add_selection
from maseval_hydra.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from maseval_hydra.analysis.compare import Comparison


def add_comparison(parser: argparse.ArgumentParser) -> None:
    """The arguments that `compare` and `report` share."""
    add_selection(parser)
    add = parser.add_argument
    add("--from", dest="source", type=Path, metavar="FILE", help="read a .csv, .jsonl or .parquet table of trials")
    add("--baseline", action="append", default=[], metavar="KEY=VALUE", help="compare with this, other things equal")
    add("--cluster", metavar="TAG", help="count tasks with the same value of this tag as one")


def load_comparison(args: argparse.Namespace, details: bool) -> tuple["pd.DataFrame", "Comparison"]:
    from maseval_hydra.analysis.compare import compare
    from maseval_hydra.analysis.files import read_results
    from maseval_hydra.tracking.filters import parse_filters, select
    from maseval_hydra.tracking.results import load_results

    baseline = {key: value for key, _, value in (word.partition("=") for word in args.baseline)}
    if "" in baseline.values() or len(baseline) < len(args.baseline):
        raise InputError("--baseline takes KEY=VALUE, such as topology=single, once for each key")
    if args.source:
        frame = read_results(args.source, details)
        frame = select(frame, parse_filters(args.filters), list(frame.columns))
    else:
        frame = load_results(*args.filters, everything=args.all, planned=True, details=details)
    return frame, compare(frame, baseline, args.cluster)


def configure(parser: argparse.ArgumentParser) -> None:
    add_comparison(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    add = parser.add_argument_group("gate", "Exit with 1 unless these hold, however ungraded trials fall.").add_argument
    add("--min-pass-rate", type=float, metavar="SHARE", help="every condition's pass rate is at least this (0 to 1)")
    add("--max-drop", type=float, metavar="SHARE", help="none is further below its baseline than this (0 to 1)")
    add("--max-cost-ratio", type=float, metavar="RATIO", help="none costs more than this times its baseline")


def main(args: argparse.Namespace) -> int:
    limits = args.min_pass_rate, args.max_drop, args.max_cost_ratio
    if not all(share is None or 0 <= share <= 1 for share in limits[:2]):
        raise InputError("--min-pass-rate and --max-drop take a share from 0 to 1, such as 0.8 for 80%")
    if args.max_cost_ratio is not None and not 0 <= args.max_cost_ratio < math.inf:
        raise InputError("--max-cost-ratio takes a number of 0 or more, such as 1.5")

    from maseval_hydra.analysis import gate
    from maseval_hydra.analysis.terminal import summary
    from maseval_hydra.terminal import out, tell

    _, comparison = load_comparison(args, details=False)
    failures, gated = gate.failures(comparison, *limits), any(limit is not None for limit in limits)
    if args.json:
        verdict = {"passed": not failures, "failures": failures} if gated else None
        print(json.dumps(comparison.as_dict() | {"gate": verdict}, indent=2))
    else:
        out.print(summary(comparison))
    for failure in failures:
        tell(f"Gate failed: {failure}.", "red")
    if gated and not failures:
        tell("Gate passed.", "green")
    return int(bool(failures))
