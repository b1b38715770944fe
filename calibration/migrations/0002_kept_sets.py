import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("calibration", "0001_initial"),
        ("evidence", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="canaryset",
            name="kept_from",
            field=models.ForeignKey(
                help_text="The log of the spot check that confirmed its runs.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="evidence.log",
            ),
        ),
        migrations.AddField(
            model_name="specimen",
            name="erased",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="specimen",
            name="fingerprint",
            field=models.CharField(blank=True, help_text="Copies share it. It is filled on first use.", max_length=64),
        ),
        migrations.AddField(
            model_name="specimen",
            name="source_run",
            field=models.CharField(db_index=True, help_text="The run that it was kept from.", max_length=36, null=True),
        ),
    ]
