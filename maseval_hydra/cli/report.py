"""Write the comparison as one self-contained HTML page."""

import argparse
from pathlib import Path

from maseval_hydra.cli.compare import add_comparison, load_comparison
from maseval_hydra.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_comparison(parser)
    parser.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE", help="default: report.html")


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.analysis.report import render
    from maseval_hydra.terminal import out, plain

    if args.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {args.out}: the report is a web page, so its name must end in .html")
    frame, comparison = load_comparison(args, details=True)
    try:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_text(render(frame, comparison), encoding="utf-8")
    except OSError as error:
        raise InputError(f"--out {args.out}: cannot be written: {error.strerror}") from error
    out.print(plain(f"Wrote {args.out} ({comparison.headline})."), soft_wrap=True)
    return 0
