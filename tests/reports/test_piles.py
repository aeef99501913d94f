from tests.support.events import send, story
from tests.support.verdicts import judge
from triage.reports.piles import count_piles


def test_piles_rank_confirmed_memory_faults_and_keep_suggestions_apart(project, reviewer, signed_in):
    causes = ["not_memory"] * 3 + ["ignored"] * 2 + ["not_written", None]
    send(project, [event for number in range(12) for event in story(f"u{number}")])
    for case, cause in zip(project.cases.all(), causes, strict=False):
        judge(case, reviewer, cause)

    counted = count_piles(project, project.cases.all()).as_dict()
    assert (counted["cases"], counted["unreviewed"], counted["unknown"], counted["next"]) == (
        12,
        5,
        1,
        "ignored",
    )
    assert [
        (pile["cause"], pile["confirmed"], pile["suggested"], pile["users"]) for pile in counted["piles"]
    ] == [
        ("ignored", 2, 0, 2),
        ("not_written", 1, 0, 1),
        ("below_cutoff", 0, 5, 0),
        ("not_memory", 3, 0, 3),
    ]
    assert "2 of the 7 reviewed" in signed_in(reviewer).get("/p/default/").text


def test_suggestions_alone_name_no_next_piece_of_work(project):
    send(project, story())
    assert count_piles(project, project.cases.all()).next is None
