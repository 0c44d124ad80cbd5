"""Print one trial: each agent's messages and tool calls, the evaluations with their reasons, and usage by agent."""

import argparse
from contextlib import closing

from maseval_hydra.cli.selection import add_selection
from maseval_hydra.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--full", action="store_true", help="cut no text, and show all that each model call was sent")
    parser.epilog = "Of several trials that match, the first that did not pass is shown."


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.analysis.transcript import transcript
    from maseval_hydra.terminal import out, tell
    from maseval_hydra.tracking.journal import Journal
    from maseval_hydra.tracking.results import load_results

    frame = load_results(*args.filters, everything=args.all, details=False)
    if frame.empty:
        raise InputError("the latest sweep has no finished trial; --all reads the earlier ones")
    latest = frame[frame["sweep_id"] == frame["sweep_id"].iloc[-1]]
    row = latest.loc[latest["passed"].fillna(False).idxmin()]
    with closing(Journal.existing()) as journal:
        out.print(transcript(row, journal.record(row["record"]), args.full))
    if len(frame) > 1:
        keys = [key for key in ("task_id", "topology", "framework", "model", "seed") if frame[key].nunique() > 1]
        example = " ".join(f"{key}={row[key]}" for key in keys) or f"trial_id={row['trial_id']}"
        tell(f"\nThis is 1 of {len(frame):,} trials. Choose one with filters, as in: maseval-hydra show {example}")
    return 0
