import django.db.models.deletion
from django.db import migrations, models


def mark_superseded(apps, schema_editor):
    apps.get_model("audit", "StoredSlice").objects.exclude(upload__superseded_by=None).update(superseded=True)


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SpotCheck",
            fields=[
                (
                    "audit",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="spot_check",
                        serialize=False,
                        to="audit.audit",
                    ),
                ),
                ("seed", models.CharField(help_text="Secret until the auditor's dice are logged.", max_length=64)),
                (
                    "fixed_size",
                    models.BigIntegerField(
                        default=0, help_text="Its runs are those of the log's first so many entries."
                    ),
                ),
                ("drawn_seq", models.BigIntegerField(null=True)),
                (
                    "hosts",
                    models.JSONField(
                        help_text="Set when the items are listed: the canaries' hosts that mattered.", null=True
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="storedslice",
            name="superseded",
            field=models.BooleanField(default=False, help_text="A correction has replaced this lab's rows."),
        ),
        migrations.AlterField(
            model_name="audit",
            name="queued_through",
            field=models.BigIntegerField(
                default=-1, help_text="The last entry that its review queue, or its spot check's fixed runs, reflect."
            ),
        ),
        migrations.RunPython(mark_superseded, migrations.RunPython.noop),
    ]
