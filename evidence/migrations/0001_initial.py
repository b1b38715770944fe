import django.db.models.deletion
from django.db import migrations, models

import airlock_core.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("airlock_core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Log",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=63, unique=True)),
                ("origin", models.CharField(max_length=200)),
                ("signing_key_id", models.CharField(max_length=8)),
                ("sealed_key", models.BinaryField()),
                ("size", models.BigIntegerField(default=0)),
                ("last_hash", models.BinaryField()),
                ("last_time", models.BigIntegerField(default=0)),
                ("peaks", models.BinaryField(default=b"")),
                ("retention_days", models.IntegerField(null=True)),
                (
                    "lab",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="log",
                        to="airlock_core.organisation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "log", "size", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("size", models.BigIntegerField()),
                ("note", models.TextField()),
                (
                    "log",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="checkpoints",
                        to="evidence.log",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RetentionLock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("holder", models.CharField(max_length=64, unique=True)),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="retention_locks", to="evidence.log"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SelfCheck",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("checked_at", models.BigIntegerField()),
                ("size", models.BigIntegerField()),
                ("problem", models.TextField(blank=True)),
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="self_check", to="evidence.log"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TraceImport",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=256)),
                ("options", models.JSONField()),
                ("state", models.CharField(default="waiting", max_length=16)),
                ("runs_read", models.IntegerField(default=0)),
                ("runs_stored", models.IntegerField(default=0)),
                (
                    "outcome",
                    models.TextField(
                        default="{}", help_text="JSON, as text: it can quote what PostgreSQL's jsonb refuses."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="imports", to="evidence.log"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="airlock_core.blob",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "log", "seq", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("kind", models.CharField(max_length=32)),
                ("run", models.CharField(max_length=36, null=True)),
                ("header", models.BinaryField()),
                (
                    "hashes",
                    models.BinaryField(help_text="The leaf's hash, then those of the subtrees that it completes."),
                ),
                ("payload", models.BinaryField(null=True)),
                (
                    "log",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="entries",
                        to="evidence.log",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("run__isnull", False)), fields=["run"], name="entry_by_run"),
                    models.Index(
                        condition=models.Q(("run__isnull", True)), fields=["log", "kind", "seq"], name="entry_by_kind"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="ConfirmedTags",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("tool", models.CharField(max_length=256)),
                ("tags", models.JSONField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tags", to="evidence.log"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("log", "tool"), name="one_tagging")],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("seq", models.BigIntegerField()),
                ("root_id", models.CharField(max_length=36, null=True)),
                ("mode", models.CharField(choices=[("brokered", "Brokered"), ("reported", "Reported")], max_length=16)),
                ("started", models.BigIntegerField()),
                ("labels", models.JSONField()),
                ("job", models.JSONField()),
                ("state", models.CharField(help_text="`live`, or how it ended.", max_length=16)),
                ("calls", models.IntegerField()),
                ("messages", models.IntegerField()),
                ("content_seq", models.BigIntegerField(help_text="Its transcript's last entry.")),
                ("changed_seq", models.BigIntegerField(help_text="That, or the entry that ended it if that is later.")),
                ("external_id", models.CharField(max_length=256, null=True)),
                ("import_digest", models.CharField(max_length=64, null=True)),
                ("is_canary", models.BooleanField()),
                ("sealed_key", models.BinaryField(null=True)),
                (
                    "log",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="evidence.log",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["log", "seq"], name="evidence_ru_log_id_68f090_idx"),
                    models.Index(fields=["log", "changed_seq"], name="evidence_ru_log_id_2d9f0c_idx"),
                    models.Index(fields=["state", "log", "seq"], name="runs_by_state"),
                    models.Index(condition=models.Q(("root_id__isnull", False)), fields=["root_id"], name="child_runs"),
                    models.Index(
                        condition=models.Q(("import_digest__isnull", False)), fields=["import_digest"], name="imports"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Witness",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("key", models.CharField(max_length=300)),
                ("url", models.CharField(blank=True, max_length=2000)),
                ("size", models.BigIntegerField(default=0)),
                ("note", models.TextField(blank=True)),
                ("seen_at", models.BigIntegerField(default=0)),
                ("following", models.BooleanField(default=False, help_text="It said that it would look again soon.")),
                ("error", models.TextField(blank=True)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="witnesses", to="evidence.log"
                    ),
                ),
                (
                    "party",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="airlock_core.organisation"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("log", "key"), name="one_witness")],
            },
        ),
    ]
