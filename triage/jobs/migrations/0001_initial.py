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
            name="Job",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="projects.project",
                    ),
                ),
                ("kind", models.CharField(max_length=50)),
                ("payload", models.JSONField(default=dict)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Pending jobs with one key are merged.", max_length=100
                    ),
                ),
                (
                    "lane",
                    models.CharField(
                        blank=True, help_text="Jobs in one lane run one at a time.", max_length=100
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("running", "Running"), ("failed", "Failed")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "due",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="While it runs, the end of its lease."
                    ),
                ),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts claims, and so names the holder."
                    ),
                ),
                ("failures", models.PositiveSmallIntegerField(default=0)),
                (
                    "lapses",
                    models.PositiveSmallIntegerField(default=0, help_text="How often its holder vanished."),
                ),
                (
                    "by_worker",
                    models.BooleanField(
                        default=False, help_text="Its last holder was a worker, not a command."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["state", "due"], name="jobs_job_state_46fb76_idx"),
                    models.Index(fields=["key"], name="jobs_job_key_10cd61_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "running"), models.Q(("lane", ""), _negated=True)),
                        fields=("project", "lane"),
                        name="one_job_a_lane",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField()),
            ],
        ),
    ]
