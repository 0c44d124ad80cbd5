"""Loopback servers that speak each provider's own protocol, and refuse what that provider refuses.

Each plays one script: call the calculator, then answer 42; or, where a format is asked for, give a verdict.
"""

import json

from aiohttp import web

KEY = "right-key-0123456789"
SIGNATURE = "c2lnbmVkIHRob3VnaHQ="
VERDICT = json.dumps({"reason": "It says 42.", "passed": True})


class Refused(Exception):
    def __init__(self, status, message, headers=None, **fields):
        self.status, self.message, self.headers, self.fields = status, message, headers, fields


def require(condition, message, status=400, **fields):
    if not condition:
        raise Refused(status, message, **fields)


class Service:
    """`faults` holds refusals for the next requests; `mute` makes the first reply an empty one."""

    def __init__(self):
        self.requests, self.paths, self.refusals, self.faults, self.mute = [], [], [], [], False

    async def start(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self.handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return runner

    async def handle(self, http):
        self.paths.append(http.path)
        self.requests.append(body := await http.json())
        fault = self.faults.pop(0) if self.faults else None
        try:
            if fault:
                raise fault
            return web.json_response(self.answer(http, body))
        except Refused as refusal:
            self.refusals.append(refusal.message)
            return web.json_response(self.error(refusal), status=refusal.status, headers=refusal.headers)

    def move(self, history, tools, formatted):
        """Text, or a tool's name and arguments."""
        if self.mute:
            self.mute = False
            return "", None
        if formatted:
            return VERDICT, None
        if "1234321" not in json.dumps(history) and tools:
            return None, (next(name for name in tools if "calculat" in name), {"expression": "1111*1111"})
        return (None, ("final_answer", {"answer": "42"})) if "final_answer" in tools else ("42", None)


class OpenAI(Service):
    model, key_variable = "gpt-5-mini", "OPENAI_API_KEY"
    tokens = (1000, 600, 0, 50, 30)
    overflow = Refused(
        400, "Input tokens exceed the configured limit of 272000 tokens.", code="context_length_exceeded"
    )
    throttle = Refused(429, "Rate limit reached for gpt-5-mini.", {"Retry-After": "7200"}, code="rate_limit_exceeded")
    overload = Refused(503, "The engine is currently overloaded, please try again later.")
    no_credit = Refused(429, "You exceeded your current quota.", code="insufficient_quota")

    def error(self, refusal):
        return {"error": {"message": refusal.message, "type": "invalid_request_error", **refusal.fields}}

    def answer(self, http, body):
        require(http.path == "/chat/completions", "Invalid URL", 404)
        require(http.headers["Authorization"] == f"Bearer {KEY}", "Incorrect API key provided.", 401)
        require(body["model"] == self.model, f"The model `{body['model']}` does not exist.", 404)
        unsupported = "Unsupported parameter: '{}' is not supported with this model."
        require("max_tokens" not in body, unsupported.format("max_tokens") + " Use 'max_completion_tokens' instead.")
        require("stop" not in body, unsupported.format("stop"))
        require(body.get("temperature", 1) == 1, "Unsupported value: 'temperature' does not support 0 with this model.")
        called = [call["id"] for m in body["messages"] for call in m.get("tool_calls", [])]
        answered = [m["tool_call_id"] for m in body["messages"] if m["role"] == "tool"]
        require(called == answered, "An assistant message with 'tool_calls' must be followed by tool messages.")
        for message in body["messages"]:
            require(message.get("content") is not None or message.get("tool_calls"), "Invalid value for 'content'.")
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        text, call = self.move(body["messages"], tools, "response_format" in body)
        message = {"role": "assistant", "content": text, "refusal": None, "annotations": []}
        if call:
            function = {"name": call[0], "arguments": json.dumps(call[1])}
            message["tool_calls"] = [{"id": f"call_{len(self.requests)}", "type": "function", "function": function}]
        usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
        usage |= {
            "prompt_tokens_details": {"cached_tokens": 600},
            "completion_tokens_details": {"reasoning_tokens": 30},
        }
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if call else "stop"}
        head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": self.model}
        return head | {"choices": [choice], "usage": usage}


class Anthropic(Service):
    model, key_variable = "claude-haiku-4-5", "ANTHROPIC_API_KEY"
    tokens = (1000, 600, 100, 50, 0)
    overflow = Refused(400, "prompt is too long: 210000 tokens > 200000 maximum")
    throttle = Refused(429, "This request would exceed your rate limit.", {"retry-after": "7200"})
    overload = Refused(529, "Overloaded", type="overloaded_error")
    no_credit = Refused(400, "Your credit balance is too low to access the Anthropic API.")
    THOUGHT = {"type": "thinking", "thinking": "", "signature": SIGNATURE}  # noqa: RUF012

    def error(self, refusal):
        return {
            "type": "error",
            "error": {"type": "invalid_request_error", "message": refusal.message} | refusal.fields,
        }

    def answer(self, http, body):
        require(http.path == "/v1/messages", "Not found", 404)
        require(http.headers["x-api-key"] == KEY, "invalid x-api-key", 401, type="authentication_error")
        require(body["model"] == self.model, f"model: {body['model']}", 404, type="not_found_error")
        require("seed" not in body, "seed: Extra inputs are not permitted")
        require("max_tokens" in body, "max_tokens: Field required")
        thinking, forced = "thinking" in body, body.get("tool_choice", {}).get("type") in ("any", "tool")
        require(not (thinking and forced), "Thinking may not be enabled when tool_choice forces tool use.")
        require(
            not thinking or body.get("temperature", 1) == 1,
            "`temperature` may only be set to 1 when thinking is enabled.",
        )
        self.check(body["messages"], thinking)
        tools = [tool["name"] for tool in body.get("tools", [])]
        formatted = "output_format" in body or "format" in body.get("output_config", {})
        text, call = self.move(body["messages"], tools, formatted)
        content = [self.THOUGHT] * thinking + [{"type": "text", "text": text}] * bool(text)
        if call:
            content.append({"type": "tool_use", "id": f"toolu_{len(self.requests)}", "name": call[0], "input": call[1]})
        usage = {"input_tokens": 300, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model, "content": content}
        return head | {"stop_reason": "tool_use" if call else "end_turn", "usage": usage | {"output_tokens": 50}}

    def check(self, messages, thinking):
        require(messages, "messages: at least one message is required")
        called = []
        for message in messages:
            blocks = message["content"]
            require(blocks, "all messages must have non-empty content")
            require(all(b["text"].strip() for b in blocks if "text" in b), "text content blocks must be non-empty")
            answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(called == answered, "`tool_use` ids were found without `tool_result` blocks immediately after")
            called = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(not (called and thinking) or blocks[0] == self.THOUGHT, "Expected `thinking`, but found `tool_use`")


class Gemini(Service):
    model, key_variable = "gemini-2.5-flash", "GEMINI_API_KEY"
    tokens = (1000, 600, 0, 50, 30)
    overflow = Refused(400, "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).")
    throttle = Refused(
        429,
        "You exceeded your current quota, please check your plan and billing details.",
        details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "7200s"}],
    )
    overload = Refused(503, "The model is overloaded. Please try again later.")

    def error(self, refusal):
        names = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
        error = {"code": refusal.status, "message": refusal.message, "status": names[refusal.status]}
        return {"error": error | refusal.fields}

    def answer(self, http, body):
        require(http.headers["x-goog-api-key"] == KEY, "API key not valid. Please pass a valid API key.")
        require(http.path == f"/models/{self.model}:generateContent", f"{http.path} is not found for API version", 404)
        called = []
        for content in body["contents"]:
            parts = content["parts"]
            require(parts and all(part.get("text", "x") for part in parts), "contents.parts must not be empty.")
            answered = [p["function_response"]["name"] for p in parts if "function_response" in p]
            require(called == answered, "Please ensure that function response turn comes after a function call turn.")
            calls = [part for part in parts if "function_call" in part]
            called = [part["function_call"]["name"] for part in calls]
            require(not calls or calls[0].get("thoughtSignature") == SIGNATURE, "Function call is missing a signature.")
        tools = [tool["name"] for group in body.get("tools", []) for tool in group["function_declarations"]]
        formatted = body.get("generationConfig", {}).get("response_mime_type") == "application/json"
        text, call = self.move(body["contents"], tools, formatted)
        content = {"role": "model"} | ({"parts": [{"text": text}]} if text else {})
        if call:
            content["parts"] = [{"functionCall": {"name": call[0], "args": call[1]}, "thoughtSignature": SIGNATURE}]
        usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "candidatesTokenCount": 20}
        usage |= {"thoughtsTokenCount": 30, "totalTokenCount": 1050}
        return {"candidates": [{"content": content, "finishReason": "STOP", "index": 0}], "usageMetadata": usage}


class Ollama(Service):
    model, key_variable = "qwen3:8b", None
    tokens = (1000, 0, 0, 50, 0)
    overflow = Refused(400, "the input length exceeds the context length")
    overload = Refused(503, "server busy, please try again.  maximum pending requests exceeded")

    def error(self, refusal):
        return {"error": refusal.message}

    def answer(self, http, body):
        require(http.path == "/api/chat", "page not found", 404)
        require(body["model"] == self.model, f"model '{body['model']}' not found", 404)
        require(body.get("truncate") is False, "a real server would cut a long prompt and say nothing")
        for call in (call for message in body["messages"] for call in message.get("tool_calls", [])):
            require(isinstance(call["function"]["arguments"], dict), "json: cannot unmarshal string into Go struct")
        tools = [tool["function"]["name"] for tool in body.get("tools", [])]
        text, call = self.move(body["messages"], tools, isinstance(body.get("format"), dict))
        message = {"role": "assistant", "content": text or "", "thinking": "Let me see."}
        if call:
            message["tool_calls"] = [{"function": {"name": call[0], "arguments": call[1]}}]
        counts = {"prompt_eval_count": 1000, "eval_count": 50}
        return {"model": self.model, "message": message, "done": True, "done_reason": "stop", **counts}
