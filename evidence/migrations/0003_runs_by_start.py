from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('evidence', '0002_spans_and_names'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='run',
            index=models.Index(fields=['mode', 'log', 'started'], name='runs_by_start'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('sealed_key__isnull', True)), fields=['log', 'started'], name='erased_runs'),
        ),
    ]
