
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('evidence', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SpanLink',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(max_length=64, unique=True)),
            ],
        ),
        migrations.CreateModel(
            name='WaitingSpans',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('trace', models.CharField(db_index=True, max_length=64)),
                ('has_root', models.BooleanField()),
                ('received_at', models.BigIntegerField()),
                ('sealed_spans', models.BinaryField()),
            ],
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('external_id__isnull', False)), fields=['log', 'external_id'], name='runs_by_name'),
        ),
        migrations.AddField(
            model_name='spanlink',
            name='run',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='span_links', to='evidence.run'),
        ),
        migrations.AddField(
            model_name='waitingspans',
            name='log',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='waiting_spans', to='evidence.log'),
        ),
    ]
