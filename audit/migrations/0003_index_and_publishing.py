import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('airlock_core', '0001_initial'),
        ('audit', '0002_spot_checks_and_corrections'),
        ('evidence', '0003_runs_by_start'),
    ]

    operations = [
        migrations.CreateModel(
            name='IndexProgress',
            fields=[
                ('log', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, primary_key=True, related_name='+', serialize=False, to='evidence.log')),
                ('runs_through', models.BigIntegerField(default=-1)),
                ('flags_through', models.BigIntegerField(default=-1)),
                ('severities', models.CharField(default='', help_text='The digest of those that flags are under.', max_length=64)),
                ('summarised_through', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name='exemption',
            name='covered',
            field=models.JSONField(help_text='The `jobs` and `hours` that it covered when it was asked for.', null=True),
        ),
        migrations.AddField(
            model_name='exemption',
            name='withdrawn',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='report',
            name='auditor_publishes',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='report',
            name='bundle_is_public',
            field=models.BooleanField(default=False, help_text='The lab lets the public page give the bundle.'),
        ),
        migrations.AddField(
            model_name='report',
            name='lab_publishes',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='report',
            name='public_id',
            field=models.CharField(help_text='Set once both have agreed.', max_length=36, null=True, unique=True),
        ),
        migrations.CreateModel(
            name='SharedClaims',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('report_key', models.BigIntegerField(unique=True)),
                ('claims', models.JSONField()),
                ('withdrawn', models.BooleanField(default=False)),
                ('lab', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='shared_claims', to='airlock_core.organisation')),
            ],
        ),
        migrations.CreateModel(
            name='IndexRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('term', models.BigIntegerField()),
                ('position', models.BigIntegerField()),
                ('started', models.BigIntegerField()),
                ('log', models.ForeignKey(db_constraint=False, db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='evidence.log')),
            ],
            options={
                'indexes': [models.Index(fields=['term', 'log', 'started'], name='index_rows_by_time')],
                'constraints': [models.UniqueConstraint(fields=('term', 'log', 'position'), name='one_index_row')],
            },
        ),
    ]
