from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0003_what_an_event_names"),
        ("projects", "0003_plain_names"),
    ]

    operations = [
        migrations.RenameModel(
            old_name="Ledger",
            new_name="EventLog",
        ),
        migrations.RenameField(
            model_name="feedback",
            old_name="digest",
            new_name="content_hash",
        ),
        migrations.RenameField(
            model_name="message",
            old_name="digest",
            new_name="content_hash",
        ),
        migrations.RenameField(
            model_name="recall",
            old_name="digest",
            new_name="content_hash",
        ),
        migrations.RenameField(
            model_name="snapshot",
            old_name="digest",
            new_name="content_hash",
        ),
        migrations.RenameField(
            model_name="write",
            old_name="digest",
            new_name="content_hash",
        ),
        migrations.AlterModelTable(
            name="eventlog",
            table="intake_ledger",
        ),
    ]
