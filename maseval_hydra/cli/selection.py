"""How every verb that reads results is told which."""

import argparse


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="KEY=VALUE",
        help="keep trials by a column, a config key or tags.TAG, from all sweeps; with none, the latest sweep is read",
    )
    parser.add_argument("--all", action="store_true", help="read every sweep")
