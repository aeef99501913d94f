from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reports", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="pastcase",
            name="decided",
            field=models.DateTimeField(
                help_text="Places it before or after the other cases' draws.", null=True
            ),
        ),
    ]
