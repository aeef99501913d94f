import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("harvest", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Cause",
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
                        related_name="causes",
                        to="projects.project",
                    ),
                ),
                ("key", models.SlugField(db_index=False)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("extraction", "Extraction"),
                            ("retrieval", "Retrieval"),
                            ("judgement", "Judgement"),
                            ("none", "Not memory"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=10,
                    ),
                ),
                ("title", models.CharField(max_length=100)),
                ("symptom", models.CharField(max_length=300)),
                ("verify", models.CharField(max_length=500)),
                ("fix", models.CharField(max_length=500)),
                ("retired", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="cause_key_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="suggestion",
                        serialize=False,
                        to="harvest.case",
                    ),
                ),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("extraction", "Extraction"),
                            ("retrieval", "Retrieval"),
                            ("judgement", "Judgement"),
                            ("none", "Not memory"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cause", models.CharField(blank=True, max_length=50)),
                ("memory", models.CharField(blank=True, max_length=255)),
                ("sure", models.BooleanField()),
                ("evidence", models.JSONField()),
                ("gathered", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "fact_group",
                    models.BigIntegerField(
                        db_index=True, help_text="Shared by cases on one fact.", null=True
                    ),
                ),
                ("question_group", models.BigIntegerField(db_index=True, null=True)),
                (
                    "opinion",
                    models.JSONField(help_text="A model's second opinion, if one was asked.", null=True),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["case", "cause"], name="suggestion_counts")],
            },
        ),
        migrations.CreateModel(
            name="Seat",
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
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="harvest.case",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("until", models.DateTimeField(help_text="The end of their lease.", null=True)),
                ("drawn", models.BooleanField(default=False, help_text="The random draw dealt it to them.")),
                ("skipped", models.DateTimeField(null=True)),
                ("draft", models.JSONField(default=dict)),
                (
                    "choice",
                    models.JSONField(
                        default=dict,
                        help_text="Their own wording of the fact, or the message or memory that they picked.",
                    ),
                ),
                (
                    "evidence",
                    models.JSONField(
                        help_text="What they were last shown, which their verdict will keep.", null=True
                    ),
                ),
                (
                    "gathered",
                    models.DateTimeField(
                        help_text="Of the suggestion that this evidence is as new as.", null=True
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("until__isnull", False)), fields=["until"], name="seat_is_held"
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("case", "member"), name="one_seat_a_member")],
            },
        ),
        migrations.CreateModel(
            name="Verdict",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="harvest.case",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="verdicts",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("steps", models.JSONField(default=dict)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("extraction", "Extraction"),
                            ("retrieval", "Retrieval"),
                            ("judgement", "Judgement"),
                            ("none", "Not memory"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "cause",
                    models.CharField(blank=True, help_text="Blank when the stage is unknown.", max_length=50),
                ),
                ("note", models.TextField(blank=True)),
                ("wording", models.JSONField(default=dict, help_text="The cause's row as it read then.")),
                ("evidence", models.JSONField(help_text="As its reviewer saw it.")),
                (
                    "suggested_stage",
                    models.CharField(
                        choices=[
                            ("extraction", "Extraction"),
                            ("retrieval", "Retrieval"),
                            ("judgement", "Judgement"),
                            ("none", "Not memory"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=10,
                    ),
                ),
                ("suggested_cause", models.CharField(blank=True, max_length=50)),
                ("saw_suggestion", models.BooleanField()),
                (
                    "blind",
                    models.BooleanField(
                        default=True, help_text="Given before they could see any other verdict."
                    ),
                ),
                (
                    "drawn",
                    models.BooleanField(
                        default=False, help_text="The case came to them from the random draw."
                    ),
                ),
                (
                    "adjudicates",
                    models.BooleanField(
                        default=False, help_text="It settles the case, whatever the others say."
                    ),
                ),
                ("is_demo", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("replaced", models.DateTimeField(help_text="When it was revised or undone.", null=True)),
                (
                    "erased",
                    models.DateTimeField(
                        help_text="When an erasure took another user out of its evidence.", null=True
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("replaced", None)),
                        fields=("case", "member", "adjudicates"),
                        name="one_standing_verdict_a_member",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Activity",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="activities",
                        to="harvest.case",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("commented", "Commented"),
                            ("assigned", "Assigned"),
                            ("dismissed", "Dismissed"),
                            ("reopened", "Reopened"),
                            ("undid", "Undid"),
                        ],
                        max_length=20,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
