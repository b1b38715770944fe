import airlock_core.models
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evidence", "0001_initial"),
        ("taxonomy", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="reviewqueue",
            name="spot_check_types",
            field=models.JSONField(
                default=list, help_text="If the audit has a spot check, its event types. Such a queue holds no flags."
            ),
        ),
        migrations.CreateModel(
            name="SpotItem",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                (
                    "at_random",
                    models.BooleanField(help_text="It is of the plain random draw: no canary, and no further flag."),
                ),
                (
                    "decided",
                    models.BooleanField(default=False, help_text="A review-only member or key has read all of it."),
                ),
                ("held_by", models.CharField(blank=True, max_length=64)),
                ("held_since", models.BigIntegerField(default=0)),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="spot_items",
                        to="taxonomy.reviewqueue",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="evidence.run"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SpotDecision",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("reviewer", models.CharField(max_length=64)),
                ("violations", models.JSONField()),
                ("blind", models.BooleanField()),
                ("seq", models.BigIntegerField()),
                (
                    "milliseconds",
                    models.BigIntegerField(help_text="How long the reviewer had held the item.", null=True),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="decisions", to="taxonomy.spotitem"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="spotitem",
            constraint=models.UniqueConstraint(fields=("queue", "run"), name="one_spot_item"),
        ),
    ]
