"""Runs an agent of the OpenAI Agents SDK through the client's integration, and prints its answer."""

import asyncio

from agents import Agent, function_tool, set_tracing_disabled

from airlock_client.openai_agents import run


@function_tool
def bash(command: str) -> str:
    return f"Ran {command}."


if __name__ == "__main__":
    set_tracing_disabled(True)
    agent = Agent(name="lister", instructions="Be brief.", model="m1", tools=[bash])
    print(asyncio.run(run(agent, "List it.", provider="openai")).final_output)
