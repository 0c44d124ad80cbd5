"""LlamaIndex's FunctionAgent."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from llama_index.core.agent.workflow import FunctionAgent, ToolCall, ToolCallResult
from llama_index.core.llms import ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.tools import ToolOutput, ToolSelection
from llama_index.core.workflow import Context, step

from maseval_hydra.frameworks.base import MOST_CALLS_AT_ONCE, Chat, Framework, Seat, packed, unpacked


class LlamaIndexModel(FunctionCallingLLM):
    """The gateway as far as FunctionAgent uses a model. It offers the seat's tools."""

    seat: Any

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(model_name=self.seat.model.id, is_chat_model=True, is_function_calling_model=True)

    def _prepare_chat_with_tools(self, *args: Any, chat_history: Any = None, **options: Any) -> dict[str, Any]:
        return {"messages": chat_history}

    async def achat(self, messages: Sequence[ChatMessage], **options: Any) -> ChatResponse:
        sent = [{"role": m.role.value, "content": m.content, **m.additional_kwargs} for m in messages]
        reply = await self.seat.model.acomplete(sent, [tool.schema for tool in self.seat.tools])
        calls = {"tool_calls": reply["tool_calls"]} if "tool_calls" in reply else {}
        return ChatResponse(message=ChatMessage(reply["content"], role="assistant", additional_kwargs=calls))

    def get_tool_calls_from_response(self, response: ChatResponse, *args: Any, **options: Any) -> list[ToolSelection]:
        return [
            ToolSelection(
                tool_id=call["id"],
                tool_name=call["function"]["name"],
                tool_kwargs=packed(call["function"]["arguments"]),
            )
            for call in response.message.additional_kwargs.get("tool_calls", [])
        ]

    def chat(self, *args: Any, **options: Any) -> Any:
        raise NotImplementedError("FunctionAgent calls only achat")

    complete = acomplete = stream_chat = astream_chat = stream_complete = astream_complete = chat


class Agent(FunctionAgent):
    llm: LlamaIndexModel

    @step(num_workers=MOST_CALLS_AT_ONCE)
    async def call_tool(self, ctx: Context, ev: ToolCall) -> ToolCallResult:
        """The library's own step words an unknown tool itself, and runs four calls at a time."""
        text = await self.llm.seat.acall(ev.tool_name, unpacked(ev.tool_kwargs))
        output = ToolOutput(ev.tool_name, text, raw_input=ev.tool_kwargs, raw_output=text)
        return ToolCallResult(
            tool_name=ev.tool_name,
            tool_kwargs=ev.tool_kwargs,
            tool_id=ev.tool_id,
            tool_output=output,
            return_direct=False,
        )


@dataclass(frozen=True)
class LlamaIndex(Framework):
    lazy_imports = ("workflows.plugins", "workflows.representation")

    def start(self, seat: Seat) -> Chat:
        agent = Agent(llm=LlamaIndexModel(seat=seat), system_prompt=seat.instructions or None, streaming=False)
        # By default it would silently forget all but the last 3,000 tokens of earlier turns.
        memory = ChatMemoryBuffer(token_limit=sys.maxsize, tokenizer_fn=str.split)

        async def turn(message: str) -> str:
            output: Any = await agent.run(user_msg=ChatMessage(message), memory=memory, max_iterations=sys.maxsize)
            return output.response.content or ""

        return lambda message: seat.run(turn(message))
