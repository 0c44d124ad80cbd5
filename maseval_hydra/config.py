"""The schema of a job's config. Its defaults seed Hydra's, and its descriptions are the help and the reference."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

REFERENCE = "reference"
# LangChain's names for providers, as in `google_genai:gemini-2.0-flash`, where litellm's differ.
LANGCHAIN_PROVIDERS = {
    "google_genai": "gemini",
    "google_vertexai": "vertex_ai",
    "azure_openai": "azure",
    "bedrock_converse": "bedrock",
    "mistralai": "mistral",
    "together": "together_ai",
    "fireworks": "fireworks_ai",
    "ollama": "ollama_chat",
}


def litellm_name(name: str) -> str:
    provider, colon, model = name.partition(":")
    if not colon or not provider.replace("_", "").isalpha() or provider == "ft":
        return name
    return f"{LANGCHAIN_PROVIDERS.get(provider, provider)}/{model}"


def as_list(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple) else [value]


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )


class Price(Schema):
    input: float | None = Field(
        default=None, ge=0, description="US dollars per million input tokens; else litellm's table"
    )
    output: float | None = Field(default=None, ge=0, description="US dollars per million output tokens")
    cached_input: float | None = Field(default=None, ge=0, description="US dollars per million cached input tokens")


class ModelConfig(Schema):
    id: Annotated[str, AfterValidator(litellm_name)] | None = Field(
        default=None, description="a litellm model name, `provider:model`, `local/REPO_OR_FOLDER` or `reference`"
    )
    api_base: str | None = Field(default=None, pattern="^https?://", description="the server's address")
    api_key_env: str | None = Field(
        default=None, description="the name of the variable that holds the key; `.env` is read"
    )
    temperature: float | None = Field(
        default=None, ge=0, description="sampling temperature; else the provider's default"
    )
    max_tokens: int | None = Field(default=None, gt=0, description="most tokens in one reply")
    retries: int = Field(default=4, ge=0, description="attempts after the first, for each call")
    timeout: float = Field(default=600, gt=0, description="seconds to wait for one reply")
    params: dict[str, Any] = Field(default={}, description="more request fields, such as `+model.params.top_p=0.9`")
    price: Price = Price()

    @property
    def provider(self) -> str:
        return (self.id or "").partition("/")[0]


class Limits(Schema):
    model_calls: int | None = Field(default=50, gt=0, description="model calls in one trial, across its agents")
    tokens: int | None = Field(default=None, gt=0, description="input and output tokens in one trial")
    usd: float | None = Field(default=None, gt=0, description="US dollars in one trial")
    seconds: float | None = Field(default=900, gt=0, description="seconds in one trial, without queueing and back-off")


class TaskSelection(Schema):
    loader: str | None = Field(default=None, description="a function from a split's name to tasks; set by `tasks=NAME`")
    path: str | None = Field(default=None, description="your own task file, folder or URL; wins over `tasks=NAME`")
    checksum: str | None = Field(default=None, description="the SHA-256 that the file at `tasks.path` must have")
    columns: dict[str, str] = Field(
        default={}, description="a table's own names, as in `+tasks.columns.prompt=question`"
    )
    split: str | None = Field(default=None, description="a named part of the benchmark, such as `sample` or `full`")
    filter: dict[str, Any] = Field(default={}, description="keep tasks by tag: `+tasks.filter.TAG=VALUE` or `=[A,B]`")
    ids: Annotated[list[str] | None, BeforeValidator(as_list)] = Field(
        default=None, description="keep these ids: `[a,b]`"
    )
    indices: Annotated[list[int] | None, BeforeValidator(as_list)] = Field(
        default=None, description="keep these positions, counted from 0: `[0,3]`"
    )
    sample: int | None = Field(default=None, gt=0, description="keep this many, drawn the same way for every seed")
    limit: int | None = Field(default=None, gt=0, description="keep the first so many")


class ExecutorConfig(Schema):
    name: Literal["threads", "ray"] = Field(default="threads", description="set by `executor=NAME`")
    address: str | None = Field(default=None, description="a Ray cluster's address; else a local one is started")


class Tracking(Schema):
    uri: str | None = Field(
        default=None, description="MLflow's store; else `MLFLOW_TRACKING_URI`, else `mlruns/mlflow.db`"
    )


class Config(Schema):
    topology: dict[str, Any] = Field(
        default={}, description="how agents are arranged: a `name`, a `_target_` and its fields"
    )
    framework: dict[str, Any] = Field(
        default={}, description="the agent library: a `name`, a `_target_` and its fields"
    )
    model: ModelConfig = ModelConfig()
    roles: dict[str, dict[str, Any]] = Field(
        default={}, description="a model by role or agent: `+roles.specialist.id=...`"
    )
    judge: ModelConfig = ModelConfig()
    user: ModelConfig = ModelConfig()
    user_turns: int = Field(default=4, ge=0, description="most replies of the simulated user in one trial")
    seed: int = Field(default=0, description="each agent's seed derives from this, the task's id and the agent's name")
    tasks: TaskSelection = TaskSelection()
    world: str | None = Field(
        default=None, description="an MCP server whose tools every task gets: script, command or URL"
    )
    system_prompt: str | None = Field(default=None, description="instructions added for every agent")
    limits: Limits = Limits()
    budget_usd: float | None = Field(
        default=None, gt=0, description="US dollars for the whole sweep, judge and user included"
    )
    concurrency: int = Field(default=16, gt=0, le=100_000, description="trials at once, for the whole sweep")
    executor: ExecutorConfig = ExecutorConfig()
    name: str = Field(default="maseval-hydra", min_length=1, max_length=200, description="the MLflow experiment")
    tracking: Tracking = Tracking()
    fresh: bool = Field(default=False, description="run again what is stored; earlier records are kept")
    dry_run: bool = Field(default=False, description="print the plan and call no model")
    fail_fast: bool = Field(default=False, description="stop at the first trial that ends in an error")
    callbacks: list[dict[str, Any]] = Field(default=[], description="hooks, each a `{_target_: ...}`")

    @field_validator("framework")
    @classmethod
    def _names_an_agent(cls, spec: dict[str, Any]) -> dict[str, Any]:
        """Under `framework=custom`, `framework._target_` is short for `framework.agent._target_`."""
        adapter = "maseval_hydra.frameworks.custom.Custom"
        if spec.get("name") != "custom" or spec.get("_target_") == adapter or not isinstance(spec.get("agent"), dict):
            return spec
        return spec | {"_target_": adapter, "agent": spec["agent"] | {"_target_": spec.get("_target_")}}

    @model_validator(mode="after")
    def _has_a_model(self) -> "Config":
        if not self.model.id:
            raise ValueError("model.id is not set; choose a preset with model=NAME, or give model.id")
        if REFERENCE in (self.judge.id, self.user.id):
            raise ValueError("the reference model plays worked solutions; it cannot be judge.id or user.id")
        return self

    @field_validator("topology", "framework")
    @classmethod
    def _has_a_name(cls, spec: dict[str, Any]) -> dict[str, Any]:
        return {"name": str(spec.get("_target_")).rpartition(".")[2].lower(), **spec}

    def role_models(self) -> dict[str, ModelConfig]:
        """Roles inherit from `model`, but never another model's price, nor another provider's address and key."""
        models = {}
        for role, settings in self.roles.items():
            own, inherited = ModelConfig(**settings), self.model.model_dump()
            if own.id not in (None, self.model.id):
                del inherited["price"]
                if own.provider != self.model.provider:
                    del inherited["api_base"], inherited["api_key_env"], inherited["params"]
            models[role] = ModelConfig(**inherited | settings)
        return models


CONDITION_KEYS = ("topology.name", "framework.name", "model.id")
# These hold for a whole sweep, and change no trial.
SWEEP_KEYS = (
    "budget_usd",
    "concurrency",
    "executor",
    "name",
    "tracking",
    "fresh",
    "dry_run",
    "fail_fast",
    "callbacks",
)


def described_keys(schema: type[Schema] = Config, prefix: str = "") -> dict[str, tuple[Any, str]]:
    """Every key's default and description. `judge` and `user` have the keys of `model`."""
    keys: dict[str, tuple[Any, str]] = {}
    for name, field in schema.model_fields.items():
        if name in ("judge", "user"):
            keys[f"{name}.*"] = (None, f"the keys of `model`, for the {name.replace('user', 'simulated user')}")
        elif isinstance(field.default, Schema):
            keys |= described_keys(type(field.default), f"{prefix}{name}.")
        else:
            keys[prefix + name] = (field.default, field.description or "")
    return keys


def flatten(data: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in data.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
