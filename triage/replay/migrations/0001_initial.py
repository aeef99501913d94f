import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("harvest", "0001_initial"),
        ("intake", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Set",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.TextField()),
                ("hash", models.CharField(max_length=64)),
                ("size", models.PositiveIntegerField(help_text="How many cases it has.")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sets",
                        to="projects.project",
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("changed", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "name"), name="set_name_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.TextField()),
                ("hash", models.CharField(max_length=64)),
                ("size", models.PositiveIntegerField(help_text="How many cases it has.")),
                (
                    "set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="replay.set",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "erased",
                    models.DateTimeField(
                        help_text="When an erasure last took cases from it and its runs.", null=True
                    ),
                ),
                ("erased_cases", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("set", "number"), name="version_number_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="RegressionCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "set",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="origins",
                        to="replay.set",
                    ),
                ),
                ("key", models.TextField(help_text="Its id in the set.")),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="regression_cases",
                        to="harvest.case",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="regression_cases",
                        to="intake.user",
                    ),
                ),
                ("removed", models.BooleanField(default=False, help_text="The set no longer has it.")),
                (
                    "trial",
                    models.CharField(
                        blank=True, help_text="`pending`, or its outcome when run alone.", max_length=10
                    ),
                ),
                (
                    "trial_note",
                    models.TextField(
                        blank=True, help_text="Why that measured nothing, or what shrinking did."
                    ),
                ),
                (
                    "neighbours",
                    models.ManyToManyField(
                        help_text="Others whose memories it holds.", related_name="+", to="intake.user"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("set", "key"), name="one_origin_a_case")],
            },
        ),
        migrations.CreateModel(
            name="TargetProfile",
            fields=[
                (
                    "target",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="profile",
                        serialize=False,
                        to="projects.target",
                    ),
                ),
                ("folder", models.TextField(blank=True, help_text="Where a Python target runs.")),
                ("description", models.JSONField(help_text="Its last `describe`.")),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="projects.target",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("document", models.TextField(blank=True)),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sweeps",
                        to="replay.version",
                    ),
                ),
                ("size", models.PositiveIntegerField(help_text="How many cases it searches.")),
                ("done", models.PositiveIntegerField(default=0)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Probe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="projects.target",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("document", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="probes", to="harvest.case"
                    ),
                ),
                ("cause", models.CharField(help_text="The attribution that it tests.", max_length=50)),
                ("memory", models.TextField()),
                ("expected", models.TextField()),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Run",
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
                        related_name="runs",
                        to="projects.project",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="runs", to="replay.version"
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="runs",
                        to="projects.target",
                    ),
                ),
                ("address", models.TextField()),
                ("folder", models.TextField(blank=True)),
                ("token_variable", models.CharField(blank=True, max_length=100)),
                ("timeout", models.FloatField()),
                (
                    "concurrency",
                    models.PositiveSmallIntegerField(help_text="Null: the target's own default.", null=True),
                ),
                ("options", models.JSONField(default=dict)),
                ("repeats", models.PositiveSmallIntegerField(default=1)),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="replay.run",
                    ),
                ),
                (
                    "outside_baseline",
                    models.TextField(blank=True, help_text="A baseline from a file, until the run ends."),
                ),
                (
                    "uploaded",
                    models.BooleanField(default=False, help_text="It ran elsewhere, and was reported here."),
                ),
                (
                    "started",
                    models.DateTimeField(
                        help_text="An uploaded run's own start, which identifies it.", null=True
                    ),
                ),
                (
                    "judged_from",
                    models.ForeignKey(
                        help_text="The run whose observations it judges.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="replay.run",
                    ),
                ),
                (
                    "rubric_judge",
                    models.TextField(blank=True, help_text="The model and prompt that judged its rubrics."),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "shares",
                    models.PositiveSmallIntegerField(
                        help_text="Into how many jobs it was divided.", null=True
                    ),
                ),
                ("description", models.JSONField(null=True)),
                ("revision", models.CharField(blank=True, max_length=100)),
                ("cancelled", models.DateTimeField(null=True)),
                ("finished", models.DateTimeField(null=True)),
                ("gate", models.CharField(blank=True, max_length=20)),
                ("totals", models.JSONField(default=dict)),
                ("scorecard", models.JSONField(default=dict)),
                ("comparison", models.JSONField(null=True)),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="replay.run",
                    ),
                ),
                ("key", models.TextField(help_text="Its case's id in the set.")),
                ("outcome", models.CharField(max_length=10)),
                ("document", models.TextField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "key"), name="one_result_a_case")],
            },
        ),
        migrations.CreateModel(
            name="Scope",
            fields=[
                ("name", models.CharField(max_length=40, primary_key=True, serialize=False)),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scopes",
                        to="replay.run",
                    ),
                ),
                ("share", models.PositiveSmallIntegerField(default=0)),
                (
                    "target",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trial_scopes",
                        to="projects.target",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fix",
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
                        related_name="fixes",
                        to="projects.project",
                    ),
                ),
                ("name", models.CharField(help_text="The one change.", max_length=200)),
                ("cause", models.CharField(max_length=50)),
                (
                    "week",
                    models.DateField(
                        help_text="The Monday of its pile's week. Null for any other period.", null=True
                    ),
                ),
                (
                    "set",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fixes", to="replay.set"
                    ),
                ),
                (
                    "before",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="replay.run",
                    ),
                ),
                (
                    "after",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="replay.run",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("started", "Started"),
                            ("reproduced", "Reproduced"),
                            ("unverified", "Not verified"),
                            ("verified", "Verified"),
                            ("regressed", "Regressed"),
                        ],
                        default="started",
                        max_length=10,
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("verified", models.DateTimeField(help_text="It stays set if a case regresses.", null=True)),
                ("cases", models.ManyToManyField(related_name="fixes", to="harvest.case")),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="fix",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="runs", to="replay.fix"
            ),
        ),
    ]
