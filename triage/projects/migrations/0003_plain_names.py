from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_link_maker"),
    ]

    operations = [
        migrations.RenameField(
            model_name="link",
            old_name="digest",
            new_name="secret_hash",
        ),
        migrations.AlterField(
            model_name="token",
            name="digest",
            field=models.CharField(db_column="digest", max_length=64, unique=True),
        ),
        migrations.RenameField(
            model_name="token",
            old_name="digest",
            new_name="secret_hash",
        ),
    ]
