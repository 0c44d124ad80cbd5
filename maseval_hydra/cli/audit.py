"""Check that a benchmark's worked solutions pass and that cheats fail. No model is called, and nothing is stored."""

import argparse
from collections import defaultdict


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for a run: tasks=NAME or tasks.path=FILE")


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.analysis.audit import audit
    from maseval_hydra.identity import digest
    from maseval_hydra.sweep.compose import compose, hydra_app
    from maseval_hydra.terminal import count, err, out, plain

    with hydra_app(args.overrides) as app:
        _, configs = compose(app, args.overrides, multirun=True)
    findings = []
    with err.status("Auditing") as status:
        for config in {digest(config.tasks, config.world): config for config in configs}.values():
            for finding in audit(config):
                findings.append(finding)
                status.update(f"Audited {count(len(findings), 'task')}")
    faulty, unchecked = [finding for finding in findings if finding.faults], defaultdict(list)
    for finding in findings:
        for fault in finding.faults:
            out.print(plain(f"FAULT {finding.task_id}: {fault}"), style="red")
        if finding.unchecked and not finding.faults:
            unchecked[finding.unchecked].append(finding.task_id)
    for reason, ids in unchecked.items():
        out.print(plain(f"NOT CHECKED, as {reason}: {', '.join(ids)}"), style="yellow")
    skipped = sum(map(len, unchecked.values()))
    sound = len(findings) - len(faulty) - skipped
    out.print(f"{count(len(findings), 'task')}: {sound:,} sound, {len(faulty):,} faulty, {skipped:,} not checked.")
    return int(bool(faulty))
