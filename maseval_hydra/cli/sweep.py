"""The command with no verb: Hydra's arguments, and a sweep."""

import io
import textwrap
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import TYPE_CHECKING

from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser

from maseval_hydra.cli import VERBS
from maseval_hydra.config import described_keys
from maseval_hydra.errors import InputError
from maseval_hydra.secrets import redact
from maseval_hydra.sweep.compose import GROUPS, compose, hydra_app
from maseval_hydra.sweep.overrides import quoted

if TYPE_CHECKING:
    from maseval_hydra.sweep.plan import Planner

USAGE = """Compare LLM agent systems, frameworks and models on the same tasks.

  maseval-hydra [KEY=VALUE ...]           run one job
  maseval-hydra -m KEY=A,B ...            sweep over every combination
  maseval-hydra VERB --help               a verb's own options
  maseval-hydra --cfg job [KEY=VALUE ...] print the config; see --hydra-help
"""


def main(arguments: Sequence[str], planner: "Planner | None" = None) -> int:
    parser = get_args_parser()
    parser.prog = "maseval-hydra"
    if "--version" in arguments:
        print("maseval-hydra", version("maseval-hydra"))
        return 0
    args, flags = parser.parse_known_intermixed_args(arguments)
    if flags:
        key = flags[0].lstrip("-").partition("=")[0].replace("-", "_")
        raise InputError(f"there is no option {flags[0]}; settings are written KEY=VALUE, as in {key}=...")
    name, overrides = args.config_name or "config", list(map(quoted, args.overrides))
    with hydra_app(overrides, args.config_dir or args.config_path) as app:
        if args.help:
            print(help_text(app))
        elif args.hydra_help:
            app.hydra_help(name, parser, args)
        elif args.cfg:
            with redirect_stdout(io.StringIO()) as shown:
                app.show_cfg(name, overrides, args.cfg, args.package, args.resolve)
            print(redact(shown.getvalue()), end="")
        elif args.info:
            app.show_info(args.info, name, overrides)
        elif args.shell_completion:
            app.shell_completion(name, overrides)
        else:
            hydra, configs = compose(app, overrides, args.multirun, name)
    if any((args.help, args.hydra_help, args.cfg, args.info, args.shell_completion)):
        return 0

    from maseval_hydra.launch import launch
    from maseval_hydra.sweep.launchers import chosen_launcher

    frame = launch(configs, arguments, planner, None if planner else chosen_launcher(app, hydra, name, overrides))
    if frame is None:
        return 0
    crashed = configs[0].fail_fast and (frame["status"] == "agent_error").any()
    return int(frame["passed"].isna().any() or crashed)


def help_text(app: Hydra) -> str:
    groups = {group: ", ".join(app.config_loader.get_group_options(group)) for group in GROUPS}
    keys = {
        key: description + ("" if default in (None, {}, []) else f" [{str(default).lower()}]")
        for key, (default, description) in described_keys().items()
        if key not in GROUPS
    }
    lines = [USAGE]
    for title, rows in {"Verbs": VERBS, "Groups, as GROUP=NAME": groups, "Keys, as KEY=VALUE [default]": keys}.items():
        width = 4 + max(map(len, rows))
        lines += [f"{title}:"]
        lines += [
            textwrap.fill(text, 80, initial_indent=f"  {key}".ljust(width), subsequent_indent=" " * width)
            for key, text in rows.items()
        ]
        lines += [""]
    return "\n".join(lines).rstrip()
