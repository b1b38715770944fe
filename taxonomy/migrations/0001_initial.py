import django.db.models.deletion
from django.db import migrations, models

import airlock_core.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("airlock_core", "0001_initial"),
        ("evidence", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", models.TextField()),
                ("revision", models.IntegerField()),
                ("edited_by", models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="TaxonomyVersion",
            fields=[
                ("number", models.IntegerField(primary_key=True, serialize=False)),
                ("seq", models.BigIntegerField()),
                ("digest", models.CharField(max_length=64)),
                ("note", models.CharField(max_length=200)),
                ("published_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Monitor",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("code", models.CharField(max_length=64)),
                ("judge", models.CharField(blank=True, max_length=200)),
                ("seq", models.BigIntegerField()),
                ("cursor", models.BigIntegerField(default=-1)),
                (
                    "log",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="monitors", to="evidence.log"
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="taxonomy.taxonomyversion"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReviewQueue",
            fields=[
                ("id", models.CharField(max_length=36, primary_key=True, serialize=False)),
                (
                    "auditor",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="airlock_core.organisation"),
                ),
                ("monitor", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="taxonomy.monitor")),
            ],
        ),
        migrations.CreateModel(
            name="ReviewItem",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("event_type", models.CharField(max_length=64)),
                (
                    "run",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="evidence.run"),
                ),
                (
                    "queue",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="items", to="taxonomy.reviewqueue"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RunFlag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event_type", models.CharField(max_length=64)),
                ("blocked", models.BooleanField()),
                ("seq", models.BigIntegerField()),
                (
                    "log",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="flags",
                        to="evidence.log",
                    ),
                ),
                (
                    "monitor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="flags",
                        to="taxonomy.monitor",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="flags", to="evidence.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Scan",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "monitor", "run", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("through", models.BigIntegerField()),
                ("seq", models.BigIntegerField()),
                ("failures", models.IntegerField(help_text="How many scans in a row have failed.")),
                ("retry_at", models.BigIntegerField(null=True)),
                (
                    "monitor",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="scans",
                        to="taxonomy.monitor",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="scans",
                        to="evidence.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False
                    ),
                ),
                ("reviewer", models.CharField(max_length=64)),
                (
                    "verdict",
                    models.CharField(choices=[("confirmed", "Confirmed"), ("dismissed", "Dismissed")], max_length=16),
                ),
                ("blind", models.BooleanField()),
                ("seq", models.BigIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reviews", to="taxonomy.reviewitem"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "reviewer"), name="one_review")],
            },
        ),
        migrations.AddConstraint(
            model_name="reviewitem",
            constraint=models.UniqueConstraint(fields=("queue", "run", "event_type"), name="one_item"),
        ),
        migrations.AddIndex(
            model_name="runflag",
            index=models.Index(fields=["log", "seq"], name="taxonomy_ru_log_id_8cd6cc_idx"),
        ),
        migrations.AddConstraint(
            model_name="runflag",
            constraint=models.UniqueConstraint(fields=("monitor", "run", "event_type"), name="one_flag"),
        ),
        migrations.AddIndex(
            model_name="scan",
            index=models.Index(
                condition=models.Q(("retry_at__isnull", False)), fields=["retry_at"], name="failed_scans"
            ),
        ),
        migrations.AddConstraint(
            model_name="monitor",
            constraint=models.UniqueConstraint(fields=("log", "digest"), name="one_monitor"),
        ),
    ]
