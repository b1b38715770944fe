from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('evidence', '0003_runs_by_start'),
        ('taxonomy', '0003_own_detectors'),
    ]

    operations = [
        migrations.AddField(
            model_name='reviewqueue',
            name='last_canary_seq',
            field=models.BigIntegerField(help_text='Where its last canary began; -1 if it has none.', null=True),
        ),
        migrations.AddIndex(
            model_name='scan',
            index=models.Index(fields=['monitor', 'failures'], name='scans_by_failures'),
        ),
    ]
