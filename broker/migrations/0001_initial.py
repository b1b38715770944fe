import django.db.models.deletion
from django.db import migrations, models

import airlock_core.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("evidence", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Controls",
            fields=[
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="controls",
                        serialize=False,
                        to="evidence.log",
                    ),
                ),
                ("revision", models.CharField(default=airlock_core.models.new_id, max_length=36)),
                ("stopped", models.BooleanField(default=False)),
                ("max_calls", models.BigIntegerField(null=True)),
                ("max_cost", models.BigIntegerField(null=True)),
                ("max_time", models.BigIntegerField(null=True)),
                ("day", models.IntegerField(default=0)),
                ("used_calls", models.BigIntegerField(default=0)),
                ("used_cost", models.BigIntegerField(default=0)),
                ("used_time", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="grant",
                        serialize=False,
                        to="evidence.run",
                    ),
                ),
                ("lineage", models.TextField(help_text="The ids from its root down to itself, with spaces between.")),
                ("tools", models.TextField(help_text="`server.tool` and `server.*`, with spaces between.")),
                ("max_calls", models.BigIntegerField(null=True)),
                ("max_cost", models.BigIntegerField(null=True)),
                ("deadline", models.BigIntegerField(null=True)),
                ("used_calls", models.BigIntegerField(default=0)),
                ("used_cost", models.BigIntegerField(default=0)),
                (
                    "exposure",
                    models.TextField(
                        default="{}", help_text="On a root: the tools that its tree has used, with their tags."
                    ),
                ),
                ("token_expires", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="ToolServer",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                (
                    "kind",
                    models.CharField(choices=[("mcp", "Mcp"), ("http", "Http"), ("stdio", "Stdio")], max_length=8),
                ),
                ("url", models.CharField(max_length=2000)),
                ("sealed_credential", models.BinaryField(null=True)),
                (
                    "status_only",
                    models.BooleanField(default=False, help_text="Its arguments and results are not logged."),
                ),
                ("verdict_seq", models.BigIntegerField(help_text="The log entry of its vetting verdict.", null=True)),
                ("checked_at", models.BigIntegerField(default=0)),
                (
                    "recheck",
                    models.BooleanField(default=False, help_text="A run that may use it has begun since `checked_at`."),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tool_servers", to="evidence.log"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=128)),
                ("definition", models.TextField(help_text="Empty for a new tool that no admin has accepted.")),
                (
                    "offered",
                    models.TextField(help_text="What the server says now. Empty if it no longer has the tool."),
                ),
                ("route", models.JSONField(help_text="For an HTTP tool: its method, path and parameters.", null=True)),
                ("price", models.BigIntegerField(default=0)),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tools", to="broker.toolserver"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("last_seq", models.BigIntegerField()),
                ("tool", models.CharField(max_length=200)),
                ("decision", models.CharField(max_length=8)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("denied", "Denied"),
                            ("held", "Held"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("forwarding", "Forwarding"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=16,
                    ),
                ),
                ("price", models.BigIntegerField()),
                ("time", models.BigIntegerField()),
                (
                    "due",
                    models.BigIntegerField(
                        help_text="When its hold expires, or its forward is given up for lost.", null=True
                    ),
                ),
                ("request_print", models.CharField(max_length=64)),
                ("idempotency_key", models.CharField(max_length=64, null=True)),
                (
                    "awaits_collection",
                    models.BooleanField(help_text="It was held, and its agent has not had the outcome."),
                ),
                (
                    "log",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="calls",
                        to="evidence.log",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="evidence.run",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["log", "seq"], name="broker_call_log_id_cb4c0b_idx"),
                    models.Index(condition=models.Q(("due__isnull", False)), fields=["due"], name="due_calls"),
                    models.Index(
                        condition=models.Q(("awaits_collection", True)), fields=["run"], name="uncollected_calls"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("idempotency_key__isnull", False)),
                        fields=("idempotency_key",),
                        name="one_call_a_key",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="PolicyVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.IntegerField()),
                ("seq", models.BigIntegerField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="policies", to="evidence.log"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("log", "version"), name="one_policy")],
            },
        ),
        migrations.AddConstraint(
            model_name="toolserver",
            constraint=models.UniqueConstraint(fields=("log", "name"), name="one_server"),
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=models.UniqueConstraint(fields=("server", "name"), name="one_tool"),
        ),
    ]
