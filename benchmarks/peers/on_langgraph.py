"""LangGraph with its PostgreSQL checkpointer and `durability="sync"`, on uvloop and aiohttp, with a connection pool."""

import itertools
from typing import Annotated, TypedDict

import httpx
from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, MessagesState, StateGraph, add_messages
from langgraph.types import Send
from openai import DefaultAioHttpClient
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.peers.work import INSTRUCTIONS, REQUEST, prose, serve

PAGES = itertools.cycle([prose(number, 1000) for number in range(50)])


class Delegated(TypedDict):
    call: dict
    messages: Annotated[list, add_messages]


def asking(model):
    async def ask(state):
        return {"messages": [await model.ainvoke([SystemMessage(INSTRUCTIONS), *state["messages"]])]}

    return ask


async def use_tools(state):
    return {
        "messages": [ToolMessage(next(PAGES), tool_call_id=each["id"]) for each in state["messages"][-1].tool_calls]
    }


async def set_up(database_url, api_base, tools):
    client = DefaultAioHttpClient(limits=httpx.Limits(max_connections=2000, max_keepalive_connections=2000))
    model = ChatOpenAI(model="m", base_url=api_base, api_key="none", max_retries=0, http_async_client=client)
    subtask = (
        StateGraph(MessagesState)
        .add_node("ask", asking(model.bind_tools(tools["subtask"])))
        .add_node("tools", use_tools)
    )
    subtask.add_edge(START, "ask").add_edge("tools", "ask")
    subtask = subtask.add_conditional_edges(
        "ask", lambda state: "tools" if state["messages"][-1].tool_calls else END
    ).compile()

    async def delegate(state: Delegated):
        done = await subtask.ainvoke({"messages": [HumanMessage(state["call"]["args"]["instructions"])]})
        return {"messages": [ToolMessage(done["messages"][-1].content, tool_call_id=state["call"]["id"])]}

    task = (
        StateGraph(MessagesState)
        .add_node("ask", asking(model.bind_tools(tools["coordinator"])))
        .add_node("delegate", delegate)
    )
    task.add_edge(START, "ask").add_edge("delegate", "ask")
    task.add_conditional_edges(
        "ask", lambda state: [Send("delegate", {"call": each}) for each in state["messages"][-1].tool_calls] or END
    )
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    await (pool := AsyncConnectionPool(database_url, min_size=15, kwargs=options, open=False, timeout=600)).open(
        wait=True
    )
    await (saver := AsyncPostgresSaver(pool)).setup()
    return task.compile(saver)


async def run_task(graph, name):
    config = {"configurable": {"thread_id": name}, "recursion_limit": 100}
    await graph.ainvoke({"messages": [HumanMessage(f"{name}: {REQUEST}")]}, config, durability="sync")


serve(run_task, set_up)
