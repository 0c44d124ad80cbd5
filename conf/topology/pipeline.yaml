# Agents in sequence. Only the worker has tools, so nothing is done twice.
name: pipeline
_target_: maseval_hydra.topologies.pipeline.Pipeline
stages:
  - name: planner
    instructions: Write a short plan of steps for a worker who has tools. Do not carry it out, and invent no facts.
  - name: worker
    instructions: Carry out the request with your tools, following the plan where it helps. Report what you did and found.
    tools: [all]
  - name: checker
    instructions: >-
      Check the report of the worker against the request and correct any slip that you can see. Then give the
      whole final answer, in the form that the request asked for.
