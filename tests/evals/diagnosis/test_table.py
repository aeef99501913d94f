import re
from importlib.resources import files

from evals.diagnosis.table import TABLE, Check, handling_of


def test_the_table_has_each_cause_that_the_steps_suggest():
    code = "".join(
        one.read_text("utf-8") for one in files("evals.diagnosis").iterdir() if one.name.endswith(".py")
    )
    suggested = set(re.findall(r'failed\(\s*"(\w+)"', code))
    assert len(suggested) > 15
    assert suggested <= TABLE.keys()


def test_a_projects_own_cause_is_tested_as_is_usual_for_its_stage():
    assert handling_of("retrieval", "wrong_language").check is Check.RECALLED
    assert handling_of("judgement", "wrong_user").check is Check.ANSWERED
    assert handling_of("none", "typo").check is handling_of("", "").check is None
