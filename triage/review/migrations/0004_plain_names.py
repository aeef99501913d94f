import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("harvest", "0002_plain_names"),
        ("review", "0003_suggested_before_rewording"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameModel(old_name="Seat", new_name="ReviewState"),
        migrations.RemoveConstraint(
            model_name="reviewstate",
            name="one_seat_a_member",
        ),
        migrations.RenameIndex(
            model_name="reviewstate",
            new_name="review_state_is_held",
            old_name="seat_is_held",
        ),
        migrations.AlterField(
            model_name="reviewstate",
            name="case",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="review_states",
                to="harvest.case",
            ),
        ),
        migrations.AlterField(
            model_name="reviewstate",
            name="member",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="review_states",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewstate",
            constraint=models.UniqueConstraint(fields=("case", "member"), name="one_state_a_member"),
        ),
    ]
