"""What `framework=custom` runs by default: a LangGraph graph built by hand. Copy it to start your own."""

import sys
from typing import Any

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Send

from maseval_hydra.frameworks.custom import ModelHandle, Tools


def answer(prompt: str, tools: Tools, model: ModelHandle, instructions: str, memory: list[Any]) -> str:
    chat = model.langchain().bind_tools(tools.langchain())

    def think(state: MessagesState) -> dict[str, Any]:
        return {"messages": [chat.invoke([SystemMessage(instructions), *state["messages"]])]}

    def act(state: Any) -> dict[str, Any]:
        return {"messages": [ToolMessage(tools.call(state["name"], state["args"]), tool_call_id=state["id"])]}

    def each_call(state: Any) -> list[Send]:
        return [Send("act", call) for call in state["messages"][-1].tool_calls]

    graph = StateGraph(MessagesState).add_node(think).add_node(act)
    graph.add_edge(START, "think").add_conditional_edges("think", each_call).add_edge("act", "think")
    turn: Any = {"messages": [*memory, HumanMessage(prompt)]}
    memory[:] = graph.compile().invoke(turn, {"recursion_limit": sys.maxsize, "max_concurrency": 64})["messages"]
    return str(memory[-1].text)
