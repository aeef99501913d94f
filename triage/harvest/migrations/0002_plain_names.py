import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("harvest", "0001_initial"),
        ("intake", "0004_plain_names"),
        ("projects", "0003_plain_names"),
    ]

    operations = [
        migrations.RenameModel(old_name="Reading", new_name="Measurement"),
        migrations.RenameIndex(
            model_name="measurement",
            new_name="harvest_mea_project_7f7e4a_idx",
            old_name="harvest_rea_project_e0818f_idx",
        ),
        migrations.RenameIndex(
            model_name="measurement",
            new_name="measurement_counts",
            old_name="reading_counts",
        ),
        migrations.AlterField(
            model_name="measurement",
            name="answer",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="measurements",
                to="intake.message",
            ),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="measurements",
                to="intake.conversation",
            ),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="lot",
            field=models.FloatField(
                help_text="Set on one measurement of each answer, which stands for it.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="measurements",
                to="projects.project",
            ),
        ),
        migrations.AlterField(
            model_name="measurement",
            name="recall",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="measurement",
                to="intake.recall",
            ),
        ),
    ]
