import django.db.models.deletion
from django.db import migrations, models

import airlock_core.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("airlock_core", "0001_initial"),
        ("evidence", "0001_initial"),
        ("taxonomy", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ColumnMapping",
            fields=[
                (
                    "provider",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="airlock_core.organisation",
                    ),
                ),
                ("columns", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Audit",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("terms", models.JSONField()),
                ("seq", models.BigIntegerField()),
                (
                    "seed",
                    models.CharField(help_text="For the review sample. Secret until the first report.", max_length=64),
                ),
                ("is_open", models.BooleanField(default=True)),
                (
                    "queued_through",
                    models.BigIntegerField(
                        default=-1, help_text="The last flag's entry that its review queue reflects."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "auditor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audits",
                        to="airlock_core.organisation",
                    ),
                ),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="audits", to="evidence.log"
                    ),
                ),
                ("monitor", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="taxonomy.monitor")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Exemption",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("provider", models.CharField(max_length=63)),
                ("jobs", models.JSONField()),
                ("rule", models.JSONField()),
                ("seq", models.BigIntegerField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="exemptions", to="evidence.log"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=256)),
                ("sha256", models.CharField(max_length=64)),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("summary", models.JSONField(help_text="How it parsed, and whose rows it held.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uploads",
                        to="airlock_core.organisation",
                    ),
                ),
                (
                    "supersedes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="superseded_by",
                        to="audit.upload",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StoredSlice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("accounts", models.JSONField()),
                ("jobs", models.IntegerField()),
                ("seq", models.BigIntegerField()),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="slices", to="evidence.log"
                    ),
                ),
                (
                    "rows",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="airlock_core.blob"
                    ),
                ),
                (
                    "upload",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="slices", to="audit.upload"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.IntegerField()),
                ("reason", models.CharField(max_length=500)),
                ("requested_by", models.CharField(max_length=64)),
                ("size", models.BigIntegerField(null=True)),
                (
                    "summary",
                    models.JSONField(help_text="Its completeness, and each result's numbers and claim.", null=True),
                ),
                ("error", models.TextField(blank=True, help_text="Why it cannot be built.")),
                ("withdrawn", models.TextField(blank=True, help_text="Why it was withdrawn.")),
                (
                    "released",
                    models.BooleanField(default=False, help_text="The lab lets consortium staff see its claims."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reports", to="audit.audit"
                    ),
                ),
                (
                    "bundle",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="airlock_core.blob"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="airlock_core.blob"
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="airlock_core.blob"
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="airlock_core.blob"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("audit", "version"), name="one_version")],
            },
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("accepted", models.BooleanField()),
                ("seq", models.BigIntegerField()),
                (
                    "auditor",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="airlock_core.organisation"),
                ),
                (
                    "exemption",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rulings", to="audit.exemption"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("exemption", "auditor"), name="one_ruling")],
            },
        ),
    ]
