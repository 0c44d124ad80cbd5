# Twenty tasks on an email and a calendar app, graded on state and answer. Their rubrics need `judge.id`, and carry no points.
loader: maseval_hydra.benchmarks.office.load
