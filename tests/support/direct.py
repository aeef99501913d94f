from evals.targets import Target
from tests.evals.toy import Direct


class _Described(Direct):
    def call(self, operation, request):
        return self.system.describe() if operation == "describe" else super().call(operation, request)


def target_over(adapter):
    """An adapter behind the protocol, without the process that it normally runs in."""
    return Target(_Described(adapter))
