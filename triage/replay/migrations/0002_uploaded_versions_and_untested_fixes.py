from django.apps.registry import Apps
from django.db import migrations, models


def mark_untested(apps: Apps, schema_editor: object) -> None:
    tests = apps.get_model("replay", "RegressionCase").objects.filter(
        set=models.OuterRef("set"), case__fixes=models.OuterRef("pk"), removed=False
    )
    apps.get_model("replay", "Fix").objects.filter(~models.Exists(tests), state="verified").update(
        state="untested"
    )


class Migration(migrations.Migration):
    dependencies = [
        ("replay", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="uploaded",
            field=models.BooleanField(
                default=False, help_text="It came with a run, and the set never held it."
            ),
        ),
        migrations.AlterField(
            model_name="fix",
            name="state",
            field=models.CharField(
                choices=[
                    ("started", "Started"),
                    ("reproduced", "Reproduced"),
                    ("unverified", "Not verified"),
                    ("verified", "Verified"),
                    ("regressed", "Regressed"),
                    ("untested", "Tests removed"),
                ],
                default="started",
                max_length=10,
            ),
        ),
        migrations.RunPython(mark_untested, migrations.RunPython.noop),
    ]
