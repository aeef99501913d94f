import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="link",
            name="maker",
            field=models.ForeignKey(
                help_text="Null: a command.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links_made",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
