import airlock_core.models
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('airlock_core', '0001_initial'),
        ('taxonomy', '0002_spot_checks'),
    ]

    operations = [
        migrations.AddField(
            model_name='draft',
            name='kept',
            field=models.JSONField(default=list, help_text='Where that starter and staff both made a change.'),
        ),
        migrations.AddField(
            model_name='draft',
            name='starter',
            field=models.TextField(default='', help_text='The starter set that was last offered. Empty is version 1.'),
        ),
        migrations.AddField(
            model_name='monitor',
            name='additions',
            field=models.JSONField(default=dict, help_text="The entry's `judge_settings`, `detectors` and `auditor`."),
        ),
        migrations.AddField(
            model_name='monitor',
            name='judge_tokens',
            field=models.BigIntegerField(default=0, help_text='How many its judge has used.'),
        ),
        migrations.AddField(
            model_name='monitor',
            name='token_cap',
            field=models.BigIntegerField(help_text='The cap under which it last scanned.', null=True),
        ),
        migrations.CreateModel(
            name='OwnDetector',
            fields=[
                ('id', models.CharField(default=airlock_core.models.new_id, max_length=36, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=64)),
                ('kind', models.CharField(max_length=16)),
                ('event_type', models.CharField(max_length=64)),
                ('digest', models.CharField(max_length=64)),
                ('sealed_document', models.BinaryField()),
                ('measured', models.JSONField(help_text="A learnt detector's cross-validated accuracy.", null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='detectors', to='airlock_core.organisation')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('owner', 'name'), name='one_detector')],
            },
        ),
    ]
