"""Write one row per trial, the latest attempt of each."""

import argparse
from pathlib import Path

from maseval_hydra.cli.selection import add_selection


def configure(parser: argparse.ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .jsonl, .csv or .parquet file")
    parser.add_argument("--attempts", action="store_true", help="write earlier attempts too")


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.analysis.export import write_table
    from maseval_hydra.terminal import count, tell
    from maseval_hydra.tracking.results import load_results

    frame = load_results(*args.filters, everything=args.all, planned=True, attempts=args.attempts, parse=False)
    write_table(ran := frame[frame["status"] != "not_run"], args.out)
    tell(f"Wrote {count(len(ran), 'trial')} to {args.out}.")
    if len(ran) < len(frame):
        tell(f"It lacks {count(len(frame) - len(ran), 'trial')} that the sweep has yet to run.", "yellow")
    return 0
