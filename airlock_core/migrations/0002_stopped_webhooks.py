from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('airlock_core', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='webhook',
            name='gone_at',
            field=models.DateTimeField(null=True),
        ),
    ]
