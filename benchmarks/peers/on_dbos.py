"""Pydantic AI on DBOS, on uvloop and aiohttp. Each subtask is a child workflow, and each tool call a step."""

import asyncio
import itertools

import httpx
from dbos import DBOS
from openai import AsyncOpenAI, DefaultAioHttpClient
from pydantic_ai import Agent, Tool
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.peers.work import INSTRUCTIONS, REQUEST, prose, serve

PAGES = itertools.cycle([prose(number, 1000) for number in range(50)])
agents = {}


@DBOS.step()
async def use_tool(**_arguments):
    return next(PAGES)


@DBOS.workflow()
async def work(agent, text):
    return (await agents[agent].run(text)).output


async def delegate(instructions, **_arguments):
    return await work("subtask", instructions)


async def set_up(database_url, api_base, tools):
    DBOS(config={"name": "peer", "system_database_url": database_url, "sys_db_pool_size": 15, "log_level": "ERROR"})
    client = DefaultAioHttpClient(limits=httpx.Limits(max_connections=2000, max_keepalive_connections=2000))
    model = OpenAIChatModel(
        "m",
        provider=OpenAIProvider(
            openai_client=AsyncOpenAI(
                base_url=api_base, api_key="none", max_retries=0, timeout=None, http_client=client
            )
        ),
    )
    for name, function in (("coordinator", delegate), ("subtask", use_tool)):
        described = [each["function"] for each in tools[name]]
        offered = [
            Tool.from_schema(function, each["name"], each["description"], each["parameters"]) for each in described
        ]
        agents[name] = Agent(
            model, name=name, instructions=INSTRUCTIONS, tools=offered, capabilities=[DBOSDurability()]
        )
    await asyncio.to_thread(DBOS.launch)


async def run_task(_engine, name):
    await work("coordinator", f"{name}: {REQUEST}")


serve(run_task, set_up)
