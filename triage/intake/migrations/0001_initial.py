import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Ledger",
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
                (
                    "horizon",
                    models.DateTimeField(
                        help_text="Retention has dropped the traffic before this.", null=True
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Keys the tombstones. Set by the first erasure.", max_length=64
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Erasure",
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
                        related_name="erasures",
                        to="projects.project",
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
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("user", models.CharField(blank=True, max_length=255)),
                ("is_of_tenant", models.BooleanField()),
                (
                    "mark",
                    models.BigIntegerField(
                        default=0, help_text="Their tombstone's, and so the same if erased again."
                    ),
                ),
                ("counts", models.JSONField(default=dict)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "lifted",
                    models.DateTimeField(help_text="Since when their events are accepted again.", null=True),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "erasure",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tombstones",
                        to="intake.erasure",
                    ),
                ),
                ("mark", models.BigIntegerField(db_index=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("erasure", "mark"), name="tombstone_once")],
            },
        ),
        migrations.CreateModel(
            name="Import",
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
                        related_name="imports",
                        to="projects.project",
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
                    "source",
                    models.CharField(
                        choices=[("command", "Command"), ("upload", "Upload"), ("api", "API")], max_length=10
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "format",
                    models.CharField(blank=True, help_text="Blank: told from the content.", max_length=30),
                ),
                ("choices", models.JSONField(default=dict)),
                (
                    "read_as",
                    models.CharField(blank=True, help_text="The titles of its formats.", max_length=255),
                ),
                ("notices", models.JSONField(default=list)),
                ("default_user", models.CharField(blank=True, max_length=255)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("preview", "Preview"),
                            ("waiting", "Waiting"),
                            ("reading", "Reading"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("undoing", "Undoing"),
                            ("undone", "Undone"),
                        ],
                        default="reading",
                        max_length=10,
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("size", models.BigIntegerField(default=0)),
                ("bytes_read", models.BigIntegerField(default=0)),
                (
                    "records_read",
                    models.BigIntegerField(default=0, help_text="Where an import that was cut off goes on."),
                ),
                ("accepted", models.BigIntegerField(default=0)),
                ("duplicates", models.BigIntegerField(default=0)),
                ("rejected", models.BigIntegerField(default=0)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("source", "api")),
                        fields=("project", "name"),
                        name="one_import_a_day_a_route",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="intake.import"
                    ),
                ),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Rejection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rejections",
                        to="intake.import",
                    ),
                ),
                ("file", models.TextField(blank=True, help_text="Its path in the folder or archive.")),
                ("line", models.BigIntegerField(help_text="0: the whole file.")),
                ("reason", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Repeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="repeats",
                        to="intake.import",
                    ),
                ),
                ("model", models.CharField(max_length=10)),
                ("rows", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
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
                        related_name="users",
                        to="projects.project",
                    ),
                ),
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("name", models.CharField(blank=True, max_length=255)),
                (
                    "revision",
                    models.BigIntegerField(default=0, help_text="The last that changed their store."),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "name"], name="intake_user_project_ad1a75_idx")],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "tenant", "name"), name="user_is_unique")
                ],
            },
        ),
        migrations.CreateModel(
            name="Conversation",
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
                        related_name="conversations",
                        to="projects.project",
                    ),
                ),
                ("key", models.CharField(help_text="The sender's id.", max_length=255)),
                ("tenant", models.CharField(blank=True, max_length=255)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conversations",
                        to="intake.user",
                    ),
                ),
                ("started", models.DateTimeField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "revision",
                    models.BigIntegerField(help_text="The last that bears on it. Harvest follows this."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "key"], name="intake_conv_project_fffa2f_idx"),
                    models.Index(fields=["project", "revision", "id"], name="intake_conv_project_879425_idx"),
                    models.Index(fields=["project", "ended"], name="intake_conv_project_aa5036_idx"),
                    models.Index(fields=["user", "ended"], name="intake_conv_user_id_0b1554_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="intake.import"
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="The sender's id, if any.", max_length=255)),
                (
                    "identity",
                    models.BigIntegerField(help_text="A hash of what makes it this event and no other."),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of its content.")),
                ("time", models.DateTimeField(null=True)),
                ("seq", models.BigIntegerField(null=True)),
                ("place", models.BigIntegerField(help_text="Its place among all that the project was sent.")),
                ("release", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                (
                    "trimmed",
                    models.BooleanField(
                        default=False, help_text="Part of it is missing: it proves no absence."
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="intake.conversation",
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("user", "User"),
                            ("assistant", "Assistant"),
                            ("system", "System"),
                            ("tool", "Tool"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=255)),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "identity"), name="message_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Recall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="intake.import"
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="The sender's id, if any.", max_length=255)),
                (
                    "identity",
                    models.BigIntegerField(help_text="A hash of what makes it this event and no other."),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of its content.")),
                ("time", models.DateTimeField(null=True)),
                ("seq", models.BigIntegerField(null=True)),
                ("place", models.BigIntegerField(help_text="Its place among all that the project was sent.")),
                ("release", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                (
                    "trimmed",
                    models.BooleanField(
                        default=False, help_text="Part of it is missing: it proves no absence."
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="intake.conversation",
                    ),
                ),
                ("answer", models.CharField(blank=True, help_text="Blank: the next answer.", max_length=255)),
                ("query", models.TextField(blank=True)),
                (
                    "results",
                    models.JSONField(help_text="Null: not captured. Empty: nothing was returned.", null=True),
                ),
                ("k", models.BigIntegerField(null=True)),
                ("floor", models.FloatField(null=True)),
                ("floor_dropped", models.BigIntegerField(null=True)),
                ("store_size", models.BigIntegerField(null=True)),
                ("latency_ms", models.FloatField(null=True)),
                ("tokens", models.BigIntegerField(null=True)),
                ("skipped", models.BooleanField(default=False)),
                ("error", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "identity"), name="recall_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Feedback",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="intake.import"
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="The sender's id, if any.", max_length=255)),
                (
                    "identity",
                    models.BigIntegerField(help_text="A hash of what makes it this event and no other."),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of its content.")),
                ("time", models.DateTimeField(null=True)),
                ("seq", models.BigIntegerField(null=True)),
                ("place", models.BigIntegerField(help_text="Its place among all that the project was sent.")),
                ("release", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                (
                    "trimmed",
                    models.BooleanField(
                        default=False, help_text="Part of it is missing: it proves no absence."
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="intake.conversation",
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        blank=True, help_text="Blank: the last answer before it.", max_length=255
                    ),
                ),
                (
                    "rating",
                    models.CharField(
                        choices=[("up", "Up"), ("down", "Down"), ("none", "None")], max_length=4
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                ("expected", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("conversation", "identity"), name="feedback_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Write",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="intake.import"
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="The sender's id, if any.", max_length=255)),
                (
                    "identity",
                    models.BigIntegerField(help_text="A hash of what makes it this event and no other."),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of its content.")),
                ("time", models.DateTimeField(null=True)),
                ("seq", models.BigIntegerField(null=True)),
                ("place", models.BigIntegerField(help_text="Its place among all that the project was sent.")),
                ("release", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                (
                    "trimmed",
                    models.BooleanField(
                        default=False, help_text="Part of it is missing: it proves no absence."
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="intake.user",
                    ),
                ),
                (
                    "memory",
                    models.CharField(help_text="The sender's id, or one made from the text.", max_length=255),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "fingerprint",
                    models.BigIntegerField(help_text="Finds the memory when a result has text and no id."),
                ),
                (
                    "sources",
                    models.JSONField(
                        default=list,
                        help_text='Each is {"conversation", "message"}; the conversation may be null.',
                    ),
                ),
                ("supersedes", models.CharField(blank=True, max_length=255)),
                ("derived_from", models.JSONField(default=list)),
                ("valid_from", models.DateTimeField(null=True)),
                ("valid_to", models.DateTimeField(null=True)),
                ("kind", models.CharField(blank=True, max_length=255)),
                (
                    "op",
                    models.CharField(
                        choices=[
                            ("add", "Add"),
                            ("update", "Update"),
                            ("delete", "Delete"),
                            ("noop", "Noop"),
                            ("reject", "Reject"),
                        ],
                        max_length=10,
                    ),
                ),
                ("conversation", models.CharField(blank=True, help_text="The sender's id.", max_length=255)),
                ("requested", models.BooleanField(default=False, help_text="The user asked for it.")),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["user", "memory"], name="write_by_memory"),
                    models.Index(fields=["user", "fingerprint"], name="write_by_text"),
                    models.Index(
                        condition=models.Q(("supersedes", ""), _negated=True),
                        fields=["user", "supersedes"],
                        name="write_by_old",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("user", "identity"), name="write_once")],
            },
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="intake.import"
                    ),
                ),
                ("key", models.CharField(blank=True, help_text="The sender's id, if any.", max_length=255)),
                (
                    "identity",
                    models.BigIntegerField(help_text="A hash of what makes it this event and no other."),
                ),
                ("digest", models.BigIntegerField(help_text="A hash of its content.")),
                ("seq", models.BigIntegerField(null=True)),
                ("place", models.BigIntegerField(help_text="Its place among all that the project was sent.")),
                ("release", models.CharField(blank=True, max_length=255)),
                ("metadata", models.JSONField(null=True)),
                (
                    "trimmed",
                    models.BooleanField(
                        default=False, help_text="Part of it is missing: it proves no absence."
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="intake.user",
                    ),
                ),
                ("time", models.DateTimeField()),
                ("complete", models.BooleanField()),
                ("writes_follow", models.BooleanField(default=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "identity"), name="snapshot_once")],
            },
        ),
        migrations.CreateModel(
            name="Listing",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "memory",
                    models.CharField(help_text="The sender's id, or one made from the text.", max_length=255),
                ),
                ("text", models.TextField(blank=True)),
                (
                    "fingerprint",
                    models.BigIntegerField(help_text="Finds the memory when a result has text and no id."),
                ),
                (
                    "sources",
                    models.JSONField(
                        default=list,
                        help_text='Each is {"conversation", "message"}; the conversation may be null.',
                    ),
                ),
                ("supersedes", models.CharField(blank=True, max_length=255)),
                ("derived_from", models.JSONField(default=list)),
                ("valid_from", models.DateTimeField(null=True)),
                ("valid_to", models.DateTimeField(null=True)),
                ("kind", models.CharField(blank=True, max_length=255)),
                (
                    "snapshot",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="intake.snapshot",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="listings",
                        to="intake.user",
                    ),
                ),
                (
                    "time",
                    models.DateTimeField(
                        help_text="When the memory was written, if the snapshot says.", null=True
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["user", "memory"], name="listing_by_memory"),
                    models.Index(fields=["user", "fingerprint"], name="listing_by_text"),
                    models.Index(
                        condition=models.Q(("supersedes", ""), _negated=True),
                        fields=["user", "supersedes"],
                        name="listing_by_old",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Trace",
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
                        related_name="traces",
                        to="projects.project",
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        help_text="Of its last span.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="traces",
                        to="intake.import",
                    ),
                ),
                ("key", models.CharField(help_text="The sender's id.", max_length=255)),
                ("conversation", models.CharField(max_length=255)),
                ("tenant", models.CharField(blank=True, max_length=255)),
                ("user", models.CharField(blank=True, max_length=255)),
                (
                    "answer",
                    models.CharField(blank=True, help_text="The id of its last answer.", max_length=255),
                ),
                ("start", models.BigIntegerField(default=0, help_text="In nanoseconds since 1970.")),
                (
                    "ending",
                    models.BigIntegerField(
                        help_text="Marks its answer, if it names no conversation.", null=True
                    ),
                ),
                (
                    "response",
                    models.BigIntegerField(help_text="Marks the model's id for its answer.", null=True),
                ),
                (
                    "follows",
                    models.BigIntegerField(
                        help_text="The ending or response that it goes on from.", null=True
                    ),
                ),
                ("spans", models.TextField(blank=True, help_text="As JSON.")),
                (
                    "events",
                    models.JSONField(
                        default=list,
                        help_text="Stubs of those that it gave, which a late span may take back.",
                    ),
                ),
                (
                    "sealed",
                    models.BooleanField(
                        default=False, help_text="Its first spans expired, so their events stay."
                    ),
                ),
                ("touched", models.DateTimeField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "conversation"], name="intake_trac_project_6399b1_idx"),
                    models.Index(fields=["project", "touched"], name="intake_trac_project_f3e35a_idx"),
                    models.Index(
                        condition=models.Q(("ending__isnull", False)),
                        fields=["project", "ending"],
                        name="trace_by_ending",
                    ),
                    models.Index(
                        condition=models.Q(("response__isnull", False)),
                        fields=["project", "response"],
                        name="trace_by_response",
                    ),
                    models.Index(
                        condition=models.Q(("follows__isnull", False)),
                        fields=["project", "follows"],
                        name="trace_by_follows",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("project", "key"), name="trace_is_unique")],
            },
        ),
        migrations.CreateModel(
            name="TraceName",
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
                        related_name="trace_names",
                        to="projects.project",
                    ),
                ),
                ("role", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=255)),
                ("seen", models.DateTimeField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "role", "name"), name="trace_name_once")
                ],
            },
        ),
    ]
