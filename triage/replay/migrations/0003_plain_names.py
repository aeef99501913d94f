from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("replay", "0002_uploaded_versions_and_untested_fixes"),
    ]

    operations = [
        migrations.RenameField(
            model_name="run",
            old_name="shares",
            new_name="parts",
        ),
        migrations.RenameField(
            model_name="scope",
            old_name="share",
            new_name="part",
        ),
    ]
