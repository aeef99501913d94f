from django.db import connection

from tests.support.statements import Statements, covering
from triage.projects.projects import project_named


def test_a_value_that_postgresql_may_refuse_makes_another_kind_of_statement(db):
    def kinds(name):
        with connection.execute_wrapper(statements := Statements()):
            project_named(name)
        return statements.kinds

    assert kinds("one") == kinds("two") < kinds("long " * 15)


def test_a_test_is_left_out_only_if_others_send_all_that_it_sends():
    assert covering({"a": {1, 2, 3}, "b": {2, 3}, "c": {3, 4}, "d": set()}) == {"a", "c"}
