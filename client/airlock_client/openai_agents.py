"""Oversees the OpenAI Agents SDK: `await run(agent, "…", provider="openai")` in place of `Runner.run(agent, "…")`.

The run's model calls pass the gateway, which logs them and checks each tool call that the model proposes.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agents import Agent, OpenAIProvider, RunConfig, Runner, RunResult
from openai import AsyncOpenAI

from airlock_client.asynchronous import AsyncClient
from airlock_client.errors import BadInput


async def run(
    agent: Agent[Any],
    input: Any,
    *,
    provider: str,
    labels: Mapping[str, str] | None = None,
    budget: Mapping[str, Any] | None = None,
    use_responses: bool = True,
    run_config: RunConfig | None = None,
    **options: Any,
) -> RunResult:
    """Run an agent as one run. `provider` is one of the lab's, and `options` are those of `Runner.run`."""
    config = run_config or RunConfig()
    if not isinstance(config.model or agent.model or "", str):
        raise BadInput("Give the agent's model by its name. A model object has its own client, which would go unseen.")
    async with AsyncClient().run(labels=labels, models=[f"{provider}/*"], budget=budget) as overseen:
        base_url = overseen.relayed(overseen.model_path(provider))
        async with AsyncOpenAI(base_url=base_url, api_key=overseen.first_token) as client:
            models = OpenAIProvider(openai_client=client, use_responses=use_responses)
            return await Runner.run(agent, input, run_config=replace(config, model_provider=models), **options)
