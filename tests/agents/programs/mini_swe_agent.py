"""Runs mini-swe-agent in this folder, with its own settings: `mini_swe_agent.py MODEL_URL CONFIG TRAJECTORY`."""

import sys
from pathlib import Path

from minisweagent.agents.default import DefaultAgent
from minisweagent.config import get_config_from_spec
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model


def main(model_url, config_name, trajectory):
    config = get_config_from_spec(config_name)
    reaching = {
        "model_kwargs": {"api_base": model_url, "api_key": "none"} if model_url else {},
        "cost_tracking": "ignore_errors",
    }
    model_class = "litellm_textbased" if "textbased" in config_name else "litellm"
    model = get_model("openai/m1", {**config["model"], **reaching, "model_class": model_class})
    templates = {key: config["agent"][key] for key in ("system_template", "instance_template")}
    agent = DefaultAgent(model, LocalEnvironment(), output_path=Path(trajectory), step_limit=10, **templates)
    agent.run("Where is the meeting in NOTES?")


if __name__ == "__main__":
    main(*sys.argv[1:])
