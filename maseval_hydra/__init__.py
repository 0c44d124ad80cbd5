"""Compare LLM agent systems fairly. Names are imported on first use, so that the command starts quickly."""

import os
import pkgutil
import warnings
from typing import Any

# These libraries read their switches when imported, and would otherwise contact their makers.
for _name, _value in {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
}.items():
    os.environ.setdefault(_name, _value)
# smolagents imports a progress bar that it never shows, which then asks notebooks for a widget.
warnings.filterwarnings("ignore", "IProgress not found")

_HOMES = {
    "run": "launch",
    "load_results": "tracking.results",
    "InputError": "errors",
    "ToolError": "errors",
    "Evaluation": "records",
    "Evaluator": "evaluators.base",
    "TrialView": "evaluators.base",
    "Agent": "tasks.team",
    "Team": "tasks.team",
    "Topology": "topologies.base",
    "Framework": "frameworks.base",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return pkgutil.resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
