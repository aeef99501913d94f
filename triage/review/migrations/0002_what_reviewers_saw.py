from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="seat",
            name="saw_suggestion",
            field=models.BooleanField(default=False, help_text="Even if the project withholds it."),
        ),
        migrations.AddField(
            model_name="seat",
            name="saw_verdicts",
            field=models.BooleanField(default=False, help_text="They were shown another member's verdict."),
        ),
        migrations.AddField(
            model_name="verdict",
            name="cause_before",
            field=models.CharField(blank=True, help_text="The case's, for undoing this.", max_length=50),
        ),
        migrations.AddField(
            model_name="verdict",
            name="status_before",
            field=models.CharField(blank=True, help_text="The case's, for undoing this.", max_length=10),
        ),
        migrations.AlterField(
            model_name="verdict",
            name="blind",
            field=models.BooleanField(default=True, help_text="Given before they saw any other verdict."),
        ),
        migrations.AlterField(
            model_name="verdict",
            name="suggested_stage",
            field=models.CharField(
                choices=[
                    ("extraction", "Extraction"),
                    ("retrieval", "Retrieval"),
                    ("judgement", "Judgement"),
                    ("none", "Not memory"),
                    ("unknown", "Unknown"),
                ],
                help_text="Before its reviewer reworded the fact or picked a memory.",
                max_length=10,
            ),
        ),
    ]
