import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="projects.project",
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("content", models.JSONField()),
                ("made", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="report_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="PastCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="past_cases",
                        to="projects.project",
                    ),
                ),
                ("day", models.DateField()),
                ("week", models.DateField()),
                ("source", models.CharField(max_length=10)),
                ("urgent", models.BooleanField()),
                ("status", models.CharField(max_length=10)),
                ("stage", models.CharField(blank=True, max_length=10)),
                ("cause", models.CharField(blank=True, max_length=50)),
                ("drawn", models.BooleanField()),
                ("suggested", models.CharField(blank=True, max_length=50)),
                ("audited", models.BooleanField(help_text="The random audit picked it, and it was decided.")),
                (
                    "stand_in",
                    models.BigIntegerField(
                        help_text="A random number, the same for one user's faults.", null=True
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "week"], name="reports_pas_project_8aaa77_idx")],
            },
        ),
        migrations.CreateModel(
            name="PastWeek",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="past_weeks",
                        to="projects.project",
                    ),
                ),
                ("week", models.DateField()),
                ("answers", models.PositiveIntegerField(default=0)),
                (
                    "rated",
                    models.BooleanField(default=False, help_text="Users had a way to rate answers by then."),
                ),
                ("checked", models.JSONField(default=dict)),
                ("tripped", models.JSONField(default=dict)),
                ("cells", models.JSONField(default=list, help_text="For Health.")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "week"), name="past_week_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="projects.project",
                    ),
                ),
                ("about", models.CharField(help_text="A week's name or a case's id.", max_length=50)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "about"), name="notice_is_unique")
                ],
            },
        ),
    ]
