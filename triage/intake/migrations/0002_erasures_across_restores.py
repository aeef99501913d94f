from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="revived",
            field=models.JSONField(
                help_text="Set while it is applied again to a restored backup.", null=True
            ),
        ),
        migrations.AddField(
            model_name="ledger",
            name="other_keys",
            field=models.JSONField(
                default=list,
                help_text="Those of the tombstones that a restore brought from another database.",
            ),
        ),
    ]
