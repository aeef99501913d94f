import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("intake", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Case",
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
                        related_name="cases",
                        to="projects.project",
                    ),
                ),
                (
                    "answer",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="case", to="intake.message"
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="intake.conversation",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="cases",
                        to="intake.user",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="intake.message",
                    ),
                ),
                ("time", models.DateTimeField(help_text="Its answer's, or else its import's.")),
                (
                    "week",
                    models.DateField(help_text="The Monday of that time's week, in the project's time zone."),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("correction", "Correction"),
                            ("feedback", "Thumbs-down"),
                            ("edit", "Memory edit"),
                            ("manual", "Flagged"),
                            ("trace", "Trace rule"),
                            ("audit", "Random audit"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "urgent",
                    models.BooleanField(
                        default=False, help_text="A leak, or deleted content that came back."
                    ),
                ),
                (
                    "lot",
                    models.FloatField(help_text="Uniform in [0, 1): its place in the week's random draw."),
                ),
                (
                    "words",
                    models.TextField(help_text="Its question, answer and complaints, folded for search."),
                ),
                (
                    "stale",
                    models.BooleanField(
                        default=True, help_text="Events arrived since its evidence was gathered."
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("disputed", "Disputed"),
                            ("attributed", "Attributed"),
                            ("dismissed", "Dismissed"),
                            ("fixed", "Fixed"),
                            ("regressed", "Regressed"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("stage", models.CharField(blank=True, help_text="Of its attribution.", max_length=10)),
                ("cause", models.CharField(blank=True, help_text="Of its attribution.", max_length=50)),
                (
                    "assignee",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="assigned_cases",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "drawn",
                    models.BooleanField(
                        default=False, help_text="It was judged or dismissed in the random draw."
                    ),
                ),
                (
                    "touched",
                    models.BooleanField(
                        default=False, help_text="A member worked on it, so harvest keeps it."
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "time"], name="harvest_cas_project_55578b_idx"),
                    models.Index(
                        fields=["project", "week", "source", "lot"], name="harvest_cas_project_508520_idx"
                    ),
                    models.Index(fields=["project", "status", "week"], name="harvest_cas_project_d55b14_idx"),
                    models.Index(
                        condition=models.Q(("stale", True)), fields=["project", "user"], name="case_is_stale"
                    ),
                    models.Index(
                        condition=models.Q(("urgent", True)),
                        fields=["project", "status", "week"],
                        name="case_is_urgent",
                    ),
                    models.Index(
                        fields=["project", "week", "source", "urgent", "status", "stage", "cause", "drawn"],
                        name="case_counts",
                    ),
                    models.Index(
                        condition=models.Q(("cause", ""), _negated=True),
                        fields=["project", "week", "cause", "lot", "user"],
                        name="case_in_pile",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="signals", to="harvest.case"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("correction", "Correction"),
                            ("feedback", "Thumbs-down"),
                            ("edit", "Memory edit"),
                            ("manual", "Flagged"),
                            ("trace", "Trace rule"),
                            ("audit", "Random audit"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "kind",
                    models.CharField(help_text="Such as told, down, or a trace rule's name.", max_length=30),
                ),
                (
                    "rule",
                    models.CharField(blank=True, help_text="The phrase or rule that fired.", max_length=255),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="intake.message",
                    ),
                ),
                (
                    "memory",
                    models.CharField(
                        blank=True, help_text="The memory that was edited or seen.", max_length=255
                    ),
                ),
                (
                    "text",
                    models.TextField(
                        blank=True, help_text="The comment on a thumbs-down, or the note on a flag."
                    ),
                ),
                ("expected", models.TextField(blank=True)),
                ("spans", models.JSONField(default=list, help_text="Where in the message the rule fired.")),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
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
                        related_name="readings",
                        to="projects.project",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="intake.conversation",
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="intake.message",
                    ),
                ),
                (
                    "recall",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reading",
                        to="intake.recall",
                    ),
                ),
                ("time", models.DateTimeField()),
                ("week", models.DateField()),
                (
                    "length",
                    models.PositiveIntegerField(help_text="How many messages the conversation had by then."),
                ),
                (
                    "lot",
                    models.FloatField(
                        help_text="Set on one reading of each answer, which stands for it.", null=True
                    ),
                ),
                (
                    "rules",
                    models.CharField(
                        blank=True, help_text="On that one: what its recalls tripped.", max_length=100
                    ),
                ),
                ("corrected", models.BooleanField(default=False)),
                ("disliked", models.BooleanField(default=False)),
                (
                    "results",
                    models.PositiveIntegerField(
                        help_text="Null: not searched, failed or not captured.", null=True
                    ),
                ),
                ("duplicates", models.PositiveIntegerField(default=0)),
                (
                    "served_again",
                    models.PositiveIntegerField(default=0, help_text="Returned earlier in the conversation."),
                ),
                ("ghosts", models.PositiveIntegerField(help_text="Null: the recall has no time.", null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("top_score", models.FloatField(null=True)),
                ("channels", models.JSONField(default=dict)),
                ("memories", models.JSONField(default=list, help_text="The ids returned.")),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "week", "lot"], name="harvest_rea_project_e0818f_idx"),
                    models.Index(
                        fields=["project", "week", "rules", "results", "ghosts", "lot", "latency_ms"],
                        name="reading_counts",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Pick",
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
                        related_name="picks",
                        to="projects.project",
                    ),
                ),
                (
                    "answer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="picks",
                        to="intake.message",
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("correction", "Correction"),
                            ("feedback", "Thumbs-down"),
                            ("edit", "Memory edit"),
                            ("manual", "Flagged"),
                            ("trace", "Trace rule"),
                            ("audit", "Random audit"),
                        ],
                        max_length=10,
                    ),
                ),
                ("week", models.DateField()),
            ],
            options={
                "indexes": [models.Index(fields=["project", "week"], name="harvest_pic_project_32dc40_idx")],
                "constraints": [models.UniqueConstraint(fields=("answer", "source"), name="picked_once")],
            },
        ),
        migrations.CreateModel(
            name="OwnPhrase",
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
                        related_name="phrases",
                        to="projects.project",
                    ),
                ),
                (
                    "text",
                    models.CharField(
                        help_text="A literal phrase or, to mute a rule, its id.", max_length=200
                    ),
                ),
                ("kind", models.CharField(help_text="A kind of correction, or `muted`.", max_length=10)),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [models.UniqueConstraint(fields=("project", "text"), name="phrase_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="Ruling",
            fields=[
                (
                    "message",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="ruling",
                        serialize=False,
                        to="intake.message",
                    ),
                ),
                ("is_correction", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Cursor",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("revision", models.BigIntegerField(default=0)),
                ("conversation", models.BigIntegerField(default=0)),
            ],
        ),
    ]
