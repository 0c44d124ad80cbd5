"""`model=local`: an open model, run in this process on the CPU by mistralrs."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from maseval_hydra.errors import ProviderError, explain
from maseval_hydra.models.local import prompt
from maseval_hydra.models.local.prompt import Json

MAX_CONTEXT = 8192  # Memory grows with the prompt, and a CPU takes minutes to read one of this length.
TOKENS_AROUND_A_MESSAGE = 10
DEFAULTS = {"temperature": 0.0, "max_tokens": 512}
SAMPLING = {*DEFAULTS, "top_p", "top_k", "min_p", "presence_penalty", "frequency_penalty"}
SUPPORTED = {*SAMPLING, "messages", "tools", "tool_choice", "parallel_tool_calls", "stop", "response_format"}

_engines: dict[str, Any] = {}
_generating = threading.Lock()


@contextmanager
def ctrl_c_kills() -> Iterator[None]:
    """Loading holds the GIL and downloads wait for their threads, so Python's handler would act far too late."""
    if hasattr(sys, "ps1") or threading.current_thread() is not threading.main_thread():  # A notebook must live on.
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class Local:
    max_in_flight: int | None = 1

    def __init__(self, name: str) -> None:
        self.name = name

    def prepare(self, tell: Callable[[str], None]) -> None:
        from maseval_hydra.models.local.engine import Engine
        from maseval_hydra.models.local.weights import quantised

        if self.name not in _engines:
            with ctrl_c_kills():
                folder = quantised(self.name, tell)
                tell(f"Loading {self.name}")
                _engines[self.name] = Engine(folder)

    async def send(self, request: Json) -> Json:
        request = {key: value for key, value in request.items() if value is not None}
        if unknown := sorted(request.keys() - SUPPORTED):
            raise prompt.unsupported(unknown[0])
        reply: Future[Json] = Future()
        abandoned = threading.Event()

        def work() -> None:
            try:
                with _generating:
                    self.prepare(lambda _: None)  # A worker process may be the first to use the model.
                    reply.set_result(self._generate(request, abandoned))
            except ProviderError as error:
                reply.set_exception(error)
            except BaseException as error:  # A panic in Rust is no Exception, and must not leave the caller waiting.
                reply.set_exception(ProviderError(f"local model: {explain(error)}", 400))

        reply.set_running_or_notify_cancel()
        # A daemon, as an executor's thread would hold up the program's exit until the prompt had been read.
        threading.Thread(target=work, daemon=True).start()
        try:
            return await asyncio.wrap_future(reply)
        finally:
            abandoned.set()

    def _generate(self, request: Json, abandoned: threading.Event) -> Json:
        from mistralrs import ChatCompletionRequest

        engine, messages, grammar = _engines[self.name], prompt.messages(request), prompt.grammar(request)
        engine.make_room(new_conversation=all(message["role"] != "assistant" for message in messages))
        limit = min(MAX_CONTEXT, engine.runner.max_sequence_length())
        length = sum(engine.tokens(message["content"]) + TOKENS_AROUND_A_MESSAGE for message in messages)
        if length >= limit:
            raise ProviderError(f"the model's maximum context length is {limit} tokens; the prompt has {length}", 400)
        sampling: Json = DEFAULTS | {key: request[key] for key in SAMPLING & request.keys()}
        sampling["max_tokens"] = min(sampling["max_tokens"], limit - length)
        asked = ChatCompletionRequest(
            model="default",
            messages=messages,
            grammar=grammar,
            grammar_type="lark" if grammar else None,
            stop_seqs=None if grammar else prompt.stops(request) or None,  # A stop must not cut a call's arguments.
            enable_thinking=False,
            stream=True,
            **sampling,
        )
        text = ""
        # Dropping the stream ends the generation.
        for chunk in () if abandoned.is_set() else engine.runner.send_chat_completion_request(asked):
            text += chunk.choices[0].delta.content or ""
            if reason := chunk.choices[0].finish_reason:
                counts = ("prompt_tokens", "completion_tokens", "total_tokens")
                usage = {count: getattr(chunk.usage, count) for count in counts}
                return {"choices": [prompt.choice(request, text, reason == "length")], "usage": usage}
            if abandoned.is_set():
                break
        raise ProviderError("the local model's reply broke off", 500)
