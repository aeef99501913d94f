from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from triage.projects.members import add_member, password_link
from triage.projects.models import Role

RIGHT = "plum tree lantern"
OFFICE, STRANGER = "192.0.2.1", "198.51.100.7"


@pytest.fixture(autouse=True)
def passwords(reviewer, teammate):
    for member in (reviewer, teammate):
        member.set_password(RIGHT)
        member.save()


def sign_in(name, password, address=OFFICE, **headers):
    client = Client(REMOTE_ADDR=address, headers=headers)
    return client.post("/sign-in/", {"username": name, "password": password})


def guess(name, address=OFFICE, times=5):
    return [sign_in(name, "wrong", address).status_code for _ in range(times)]


def let_pass(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_five_wrong_passwords_pause_a_name_at_one_address_and_nothing_else():
    assert guess("rui") == [200, 200, 200, 200, 429]
    assert sign_in("rui", RIGHT).status_code == 429
    assert sign_in("tess", RIGHT).status_code == 302
    assert sign_in("rui", RIGHT, STRANGER).status_code == 302
    assert sign_in("rui", RIGHT).status_code == 429


def test_a_name_that_nobody_has_is_answered_like_any_other():
    assert guess("nobody") == [200, 200, 200, 200, 429]


def test_the_page_says_when_to_try_again_and_trying_sooner_does_not_put_that_off():
    guess("rui")
    let_pass(minutes=11)
    page = sign_in("rui", "wrong")
    assert "4 minutes" in page.text
    assert 0 < int(page["Retry-After"]) <= 240
    assert "default-src 'self'" in page["Content-Security-Policy"]
    let_pass(minutes=4)
    assert sign_in("rui", RIGHT).status_code == 302


def test_signing_in_forgives_ones_own_typos_but_not_guesses_at_another_name():
    guess("rui", times=4)
    guess("tess", times=4)
    assert sign_in("rui", RIGHT).status_code == 302
    assert guess("rui", times=1) + guess("tess", times=1) == [200, 429]


def test_every_spelling_of_a_name_is_one_member_and_one_count(project):
    member = add_member(project=project, name="Émile", role=Role.VIEWER)
    member.set_password(RIGHT)
    member.save()
    spellings = ["émile", "ÉMILE", "E\u0301mile", " Éｍｉｌｅ ", "Émi\u200ble"]
    assert add_member(project=project, name="émile", role=Role.VIEWER) == member
    assert {sign_in(name, RIGHT).status_code for name in spellings} == {302}
    assert [sign_in(name, "wrong").status_code for name in spellings][-1] == 429


def test_another_browser_or_a_forwarded_header_is_no_fresh_start():
    for number in range(5):
        sign_in("rui", "wrong", user_agent=f"browser {number}", x_forwarded_for=f"203.0.113.{number}")
    assert sign_in("rui", RIGHT).status_code == 429


@pytest.mark.parametrize(
    ("first", "second", "status"),
    [
        ("2001:db8::1", "2001:db8::ffff", 429),
        ("2001:db8::1", "2001:db8:0:1::1", 302),
        ("::ffff:192.0.2.1", "192.0.2.1", 429),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", 302),
        ("unknown", "", 429),
    ],
)
def test_which_addresses_count_as_one(first, second, status):
    guess("rui", first)
    assert sign_in("rui", RIGHT, second).status_code == status


def test_a_password_link_lets_a_locked_member_back_in(project, reviewer):
    guess("rui")
    form = dict.fromkeys(["new_password1", "new_password2"], "fig tree candle")
    Client(REMOTE_ADDR=STRANGER).post(password_link(project=project, member=reviewer), form)
    assert sign_in("rui", "fig tree candle").status_code == 302


def test_nothing_that_was_typed_is_kept():
    form = {"username": "quokka", "password": "quokka", "next": "/p/default/cases/?q=quokka"}
    Client().post("/sign-in/?next=/p/default/cases/?q=quokka", form)
    assert "quokka" not in str(AccessAttempt.objects.values().get())
