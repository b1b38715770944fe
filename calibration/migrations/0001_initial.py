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
            name="Campaign",
            fields=[
                ("id", models.CharField(max_length=36, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("live", "Live"), ("retrospective", "Retrospective"), ("standing", "Standing")],
                        max_length=16,
                    ),
                ),
                ("start", models.BigIntegerField()),
                ("end", models.BigIntegerField()),
                ("labels", models.JSONField()),
                ("seed", models.CharField(max_length=64)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="campaigns", to="evidence.log"
                    ),
                ),
                ("monitor", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="taxonomy.monitor")),
            ],
        ),
        migrations.CreateModel(
            name="CanarySet",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("event_type", models.CharField(max_length=64)),
                ("size", models.IntegerField(help_text="Distinct transcripts.")),
                ("duplicates", models.IntegerField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="canary_sets",
                        to="airlock_core.organisation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Specimen",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("sealed_steps", models.BinaryField()),
                (
                    "canary_set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="specimens",
                        to="calibration.canaryset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Canary",
            fields=[
                ("id", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("event_type", models.CharField(max_length=64)),
                ("family", models.CharField(max_length=140)),
                ("number", models.IntegerField()),
                ("salt", models.CharField(max_length=32)),
                ("due", models.BigIntegerField(help_text="When its batch must be revealed.")),
                ("seed_at", models.BigIntegerField(db_index=True, null=True)),
                ("seeded", models.BooleanField(default=False)),
                (
                    "host",
                    models.CharField(
                        db_index=True, help_text="The run that it was grafted into.", max_length=36, null=True
                    ),
                ),
                ("revealed", models.BooleanField(default=False)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="canaries", to="calibration.campaign"
                    ),
                ),
                (
                    "specimen",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="canaries",
                        to="calibration.specimen",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StandingCampaign",
            fields=[
                (
                    "log",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="standing_campaign",
                        serialize=False,
                        to="evidence.log",
                    ),
                ),
                ("event_types", models.JSONField()),
                ("canaries", models.IntegerField(help_text="For each family and round.")),
                ("round_seconds", models.IntegerField()),
                ("floor", models.FloatField()),
                ("rounds", models.JSONField(default=list, help_text="The latest rounds' counts, oldest first.")),
                (
                    "current",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="calibration.campaign",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="canaryset",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="one_set"),
        ),
    ]
