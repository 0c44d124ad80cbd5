"""The whole life of a trial: the system acts, then the evaluators grade what it left."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from maseval_hydra.config import Limits
from maseval_hydra.errors import Stopped, explain
from maseval_hydra.evaluators.grading import evaluate_all
from maseval_hydra.meter import Meter, Scope
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.handle import Model, derive_seed
from maseval_hydra.models.prices import Rates
from maseval_hydra.plugins import build_spec
from maseval_hydra.records import GRADED, JUDGE, USER, Message, Span, TrialRecord
from maseval_hydra.trial.crew import Crew
from maseval_hydra.trial.signals import signals
from maseval_hydra.trial.spec import TrialSpec
from maseval_hydra.trial.user import next_message

FAULTS_OF_OTHERS = ("provider_error", "environment_error")


def run_trial(
    spec: TrialSpec,
    gateway: Gateway,
    stored: TrialRecord | None = None,
    keep: Callable[[TrialRecord], None] = lambda record: None,
) -> TrialRecord | None:
    """The trial's record, or None if the sweep cut it off.

    With a `stored` record the system does not act again. `keep` gets the record before a judge is asked, so that the
    system's work outlives a judge that hangs.
    """
    record = _repriced(stored, spec) if stored else _act(spec, gateway)
    if record is None or record.status in FAULTS_OF_OTHERS:
        return record
    if stored and stored.graded and stored.grading_id == spec.grading_id:
        return record
    if spec.judge and not stored and record.status == "ok":
        keep(replace(record, status="grader_error", error="the sweep stopped before this trial was graded"))
    return _graded(record, spec, gateway)


def _act(spec: TrialSpec, gateway: Gateway) -> TrialRecord | None:
    start, meter = time.time_ns(), Meter(spec.id, spec.system.limits)
    conversation: list[Message] = [{"role": "user", "content": spec.task.prompt}]
    status, error, state = "ok", None, {}
    crew = Crew(spec, build_spec(spec.system.framework, "name", "requires"), gateway, meter)
    try:
        meter.within_time(partial(_converse, spec, crew, conversation))
        meter.check()
    except (Exception, Stopped, SystemExit) as failure:
        cause = meter.stopped or Stopped("agent_error", explain(failure))
        status, error = cause.status, cause.reason
    seconds, spans = meter.clock.shift(), meter.finish()
    try:
        with crew:
            if workspace := crew.workspaces.get(crew.graded_workspace):
                state = workspace.environment.state()
    except Exception as failure:
        if status == "ok":
            status, error = "environment_error", f"the final state could not be read: {explain(failure)}"
    if status not in (*GRADED, *FAULTS_OF_OTHERS):
        return None
    return TrialRecord(
        trial_id=spec.id,
        task_id=spec.task.id,
        prompt=spec.task.prompt,
        status=status,
        answer=conversation[-1]["content"] if status == "ok" else None,
        error=error,
        start_ns=start,
        end_ns=time.time_ns(),
        seconds=seconds,
        spans=spans,
        state=state,
        workspace=crew.graded_workspace,
        conversation=list(conversation),
        grading_id=spec.grading_id,
        pricing_id=spec.pricing_id,
        signals=signals(spans, spec.team, status == "ok") if status in GRADED else [],
        not_applied=sorted(meter.not_applied),
    )


def _converse(spec: TrialSpec, crew: Crew, conversation: list[Message]) -> None:
    topology = build_spec(spec.system.topology, "name")
    user = spec.user and _outsider(USER, spec, crew.gateway, crew.meter)
    for turns_left in reversed(range(1 + (spec.system.user_turns if user else 0))):
        reply = topology.run(crew, conversation[-1]["content"])
        conversation.append({"role": "assistant", "content": "" if reply is None else str(reply)})
        if not user or not turns_left:
            return
        with crew.meter.clock.during(waiting=1):
            message = next_message(user, spec.task.persona or "", conversation)
        if message is None:
            return
        conversation.append({"role": "user", "content": message})


def _graded(record: TrialRecord, spec: TrialSpec, gateway: Gateway) -> TrialRecord:
    if record.status == "grader_error":
        record = replace(record, status="ok", error=None)
    record = replace(record, spans=[span for span in record.spans if span.party != JUDGE], grading_id=spec.grading_id)
    meters: list[Meter] = []

    def new_judge() -> Model:
        """Each criterion has a meter of its own, so that one failure does not stop the others."""
        meters.append(Meter(spec.id, Limits()))
        return _outsider(JUDGE, spec, gateway, meters[-1])

    evaluations = evaluate_all(spec.task, record, new_judge if spec.judge else None)
    spans = record.spans + [span for meter in meters for span in meter.finish()]
    not_applied = sorted(set(record.not_applied).union(*(meter.not_applied for meter in meters)))
    record = replace(record, evaluations=evaluations, spans=spans, not_applied=not_applied)
    if failed := next((e for e in evaluations if e.points and e.score is None), None):
        return replace(record, status="grader_error", error=f"{failed.name}: {failed.reason}")
    return record


def _outsider(party: str, spec: TrialSpec, gateway: Gateway, meter: Meter) -> Model:
    config = spec.judge if party == JUDGE else spec.user
    assert config
    return Model(
        gateway.endpoint(config), Scope(meter, party, party), derive_seed(spec.system.seed, spec.task.id, party)
    )


def _repriced(record: TrialRecord, spec: TrialSpec) -> TrialRecord:
    """A changed price changes the cost of stored calls, and makes no new ones."""
    if record.pricing_id == spec.pricing_id:
        return record
    models = {agent.name: spec.system.model_for(agent) for agent in spec.team.agents} | {
        USER: spec.user,
        JUDGE: spec.judge,
    }

    def repriced(span: Span) -> Span:
        if not (span.kind == "model" and span.usage and (model := models.get(span.agent))):
            return span
        rates = Rates.of(model)
        unanswered = not span.usage.model_calls
        return replace(span, usage=None if unanswered and rates.known else rates.price(span.usage))

    return replace(record, spans=list(map(repriced, record.spans)), pricing_id=spec.pricing_id)
