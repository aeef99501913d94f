from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("intake", "0002_erasures_across_restores"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="is_given",
            field=models.BooleanField(
                default=False, help_text="Its import named its user, and no event did."
            ),
        ),
        migrations.AddField(
            model_name="feedback",
            name="names_tenant",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="feedback",
            name="names_user",
            field=models.BooleanField(default=True, help_text="If not, it may turn out to be another's."),
        ),
        migrations.AddField(
            model_name="message",
            name="names_tenant",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="message",
            name="names_user",
            field=models.BooleanField(default=True, help_text="If not, it may turn out to be another's."),
        ),
        migrations.AddField(
            model_name="recall",
            name="names_tenant",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="recall",
            name="names_user",
            field=models.BooleanField(default=True, help_text="If not, it may turn out to be another's."),
        ),
    ]
