"""Write through MLflow's own client: to a server, or to any database that `sqlite` does not know."""

import json
import math
import os
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from mlflow import MlflowClient, entities
from mlflow.tracing.client import TracingClient

from maseval_hydra.tracking.mlflow import store as names
from maseval_hydra.tracking.mlflow.store import AUTHOR, COPIED, JOB, SWEEP, Run, StoredRun, Trace

TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
USERS_TIMEOUT = os.environ.get(TIMEOUT)


class ClientStore:
    batch = nullcontext

    def __init__(self, uri: str) -> None:
        # Left alone, MLflow tries for minutes to reach a store that is down.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        os.environ.setdefault("PGCONNECT_TIMEOUT", "5")
        os.environ[TIMEOUT] = USERS_TIMEOUT or "4"
        if not uri.startswith("http"):
            from mlflow.store.db import utils

            utils.MAX_RETRY_COUNT = 1
        self.client, self.tracing = MlflowClient(uri), TracingClient(uri)
        self.client.search_experiments(max_results=1)
        os.environ[TIMEOUT] = USERS_TIMEOUT or "60"

    def experiment(self, name: str) -> tuple[str, bool]:
        if not (found := self.client.get_experiment_by_name(name)):
            return self.client.create_experiment(name, tags=names.EXPERIMENT_TAGS), False
        if deleted := found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id, deleted

    def runs(self, experiment: str, sweep_id: str | None = None) -> dict[tuple[str, str], StoredRun]:
        wanted = f"tags.`{SWEEP}` " + (f"= '{sweep_id}'" if sweep_id else "!= ''")
        found, token = {}, None
        while True:
            page = self.client.search_runs([experiment], wanted, entities.ViewType.ALL, page_token=token)
            for run in page:
                tags, deleted = run.data.tags, run.info.lifecycle_stage == "deleted"
                found[tags[SWEEP], tags.get(JOB, "")] = StoredRun(run.info.run_id, deleted, tags.get(COPIED))
            if not (token := page.token):
                return found

    def put_run(self, experiment: str, stored: StoredRun | None, run: Run) -> str:
        if stored and stored.deleted:
            self.client.restore_run(stored.id)
        # The stamp says that all else is written, so it goes last.
        tags = run.tags | {COPIED: ""}
        old = self.client.get_run(stored.id) if stored else self.client.create_run(experiment, run.start_ms, tags)
        key, metrics = str(old.info.run_id), run.metrics or {}
        if run.metrics is not None:  # A metric cannot be removed, and one that is no longer known must not stay.
            times = {metric.key: metric.timestamp for metric in old.data._metric_objs}
            metrics = {name: math.nan for name, time in times.items() if time == times.get("trials")} | metrics
        self.client.log_batch(
            key,
            [entities.Metric(name, value, run.end_ms or run.start_ms, 0) for name, value in metrics.items()],
            [entities.Param(name, value) for name, value in run.params.items() if name not in old.data.params],
            [entities.RunTag(name, value) for name, value in tags.items() if old.data.tags.get(name) != value],
            synchronous=True,
        )
        if run.report:
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, names.REPORT)).write_text(run.report, encoding="utf-8")
                self.client.log_artifact(key, str(path))
        self.tracing.store.update_run_info(key, entities.RunStatus.from_string(run.status), run.end_ms, run.name)
        if stamp := run.tags[COPIED]:
            self.client.set_tag(key, COPIED, stamp, synchronous=True)
        return key

    def copied(self, trace_ids: Sequence[str]) -> dict[str, str | None]:
        """A kill between a trace's two requests leaves it without its spans."""
        infos = self.tracing.store.batch_get_trace_infos(list(trace_ids))
        return {i.trace_id: i.tags.get(COPIED) if names.SPANS_STORED.keys() <= i.tags.keys() else None for i in infos}

    def put_traces(self, experiment: str, traces: Sequence[Trace], replaced: Sequence[str]) -> None:
        theirs = {}
        if replaced:
            for info in self.tracing.store.batch_get_trace_infos(list(replaced)):
                theirs[info.trace_id, info.request_time] = [a for a in info.assessments if a.source.source_id != AUTHOR]
            self.tracing.delete_traces(experiment, trace_ids=list(replaced))
        for trace in traces:
            self.tracing.start_trace(_info(experiment, trace, theirs.get((trace.id, trace.start_ms), [])))
        self.tracing.log_spans(experiment, [entities.Span.from_dict(span) for t in traces for span in t.spans])

    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        self.client.link_traces_to_run(list(trace_ids), run_id)


def _info(experiment: str, trace: Trace, theirs: list[entities.Assessment]) -> entities.TraceInfo:
    assessments: list[entities.Assessment] = []
    for each in trace.assessments:
        feedback = entities.Feedback(
            each.name,
            each.value,
            source=entities.AssessmentSource("CODE", AUTHOR),
            trace_id=trace.id,
            metadata=each.metadata,
            create_time_ms=each.time_ms,
            last_update_time_ms=each.time_ms,
            rationale=each.rationale,
        )
        feedback.assessment_id = each.id
        assessments.append(feedback)
    totals = {"mlflow.trace.tokenUsage": trace.tokens, "mlflow.trace.cost": trace.cost}
    return entities.TraceInfo(
        trace.id,
        entities.TraceLocation.from_experiment_id(experiment),
        request_time=trace.start_ms,
        state=entities.TraceState(trace.state),
        request_preview=trace.request,
        response_preview=trace.response,
        execution_duration=trace.duration_ms,
        trace_metadata=trace.metadata | {name: json.dumps(total) for name, total in totals.items() if total},
        tags=trace.tags | {"mlflow.traceName": trace.name},
        assessments=assessments + theirs,
    )
