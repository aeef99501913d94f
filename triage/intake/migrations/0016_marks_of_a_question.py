from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0015_traces_by_owner"),
    ]

    operations = [
        migrations.AddField(
            model_name="trace",
            name="question",
            field=models.BigIntegerField(help_text="With `ending`, marks what that answered.", null=True),
        ),
        migrations.AddField(
            model_name="trace",
            name="topic",
            field=models.BigIntegerField(
                help_text="Likewise, the user's last words of substance.", null=True
            ),
        ),
    ]
