"""The `airlock` command. Subcommands are imported only when used, so that each starts quickly."""

import importlib
from typing import Any

import click
from click.shell_completion import CompletionItem

from airlock_core.commands.terminal import fail, json_wanted, note_json_flag
from airlock_core.errors import AirlockError

COMMANDS: dict[str, tuple[str, str]] = {
    "serve": ("airlock_core.commands.serve:serve", "Run the service: web, worker and scheduler."),
    "demo": ("airlock_core.commands.demo:demo", "Play a whole audit on sample data."),
    "org": ("airlock_core.commands.org:org", "Admit organisations (on the server)."),
    "doctor": ("airlock_core.commands.doctor:doctor", "Check this installation (on the server)."),
    "migrate": ("airlock_core.commands.migrate:migrate", "Bring the database up to date, as its owner."),
    "backup": ("airlock_core.commands.backup:backup", "Write the whole service to one file."),
    "restore": ("airlock_core.commands.backup:restore", "Fill an empty database from a backup."),
    "traces": ("evidence.commands.traces:traces", "Check or import a lab's trace files."),
    "runs": ("audit.commands.finding:runs", "Find a lab's runs."),
    "flags": ("audit.commands.finding:flags", "Find a lab's flags."),
    "scan": ("taxonomy.commands.scan:scan", "Run the monitor on a trace file, offline."),
    "monitor": ("taxonomy.commands.monitor:monitor", "Train a detector, or add one of your own."),
    "inventory": ("audit.commands.inventory:inventory", "Check, sign or upload a provider's inventory."),
    "audit": ("audit.commands.audits:audit", "Open an audit, and fetch, rescan or countersign its reports."),
    "bound": ("audit.commands.bound:bound", "Compute the bound from counts."),
    "sample-size": ("audit.commands.sample_size:sample_size", "Find the runs and canaries that a target needs."),
    "verify": ("audit.commands.verify:verify", "Check and recount a report's bundle, offline."),
    "log": ("evidence.commands.log:log", "Check, export or follow a log, and check receipts."),
    "witness": ("evidence.commands.witness:witness", "Cosign a lab's log, and catch a rewritten one."),
    "keys": ("evidence.commands.keys:keys", "Make a party's signing key, or rotate the service's."),
    "run": ("calibration.commands.run:run", "Run an unchanged agent, with its model calls through the broker."),
    "models": ("broker.commands.models:models", "Register the model APIs that a lab's agents may use."),
    "policy": ("broker.commands.policy:policy", "List the ready policies, or publish one."),
    "mcp": ("broker.commands.bridge:mcp", "Bridge a stdio-only MCP client to the broker."),
    "plan": ("broker.plans.command:plan", "Analyse an agent's plan, offline."),
    "egress": ("broker.egress.command:egress", "Run the egress gate."),
    "boundary": ("calibration.boundary.command:boundary", "Measure what an agent's sandbox lets it do."),
    "sandbox": ("calibration.boundary.sandbox_command:sandbox", "Run an agent with the broker as its only way out."),
    "vet": ("calibration.vetting.command:vet", "Vet a tool in a sealed sandbox."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        module, attribute = COMMANDS[name][0].split(":")
        return getattr(importlib.import_module(module), attribute)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        named = [
            CompletionItem(name, help=about) for name, (_, about) in COMMANDS.items() if name.startswith(incomplete)
        ]
        return [*named, *click.Command.shell_complete(self, ctx, incomplete)]

    def invoke(self, ctx: click.Context) -> Any:
        note_json_flag(False)
        try:
            return super().invoke(ctx)
        except AirlockError as error:
            fail(error)
        except click.UsageError as error:
            if not json_wanted():
                raise
            fail(AirlockError(error.format_message(), code="bad-usage"))
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            fail(AirlockError(f"{place}{error.strerror or error}", code="system-error"))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="airlock-oversight")
def main() -> None:
    """Airlock: checkable bounds on how often a lab's agents misbehaved.

    Exit 0: done, or the check holds. 1: the check fails. 2: bad input or not enough evidence.
    """
