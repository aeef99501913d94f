from django.shortcuts import get_object_or_404
from ninja import Router, Schema, Status
from pydantic import StrictInt

from triage.privacy.erasure import request_erasure, subject_of
from triage.privacy.erasure.receipt import ErasureReceipt, receipt_of
from triage.projects.access import ProjectRequest, TokenAuth
from triage.projects.models import Role

router = Router(tags=["Privacy"])


class ErasureIn(Schema, extra="forbid"):  # A misspelt `user` must not widen it to the whole tenant.
    tenant: str | StrictInt | None = None  # Events may give an id as a number too.
    user: str | StrictInt | None = None


@router.post("/erasures", auth=TokenAuth(Role.ADMIN), response={202: ErasureReceipt})
def erase(request: ProjectRequest, body: ErasureIn) -> Status[ErasureReceipt]:
    """Erases a user, or with only `tenant` a whole tenant.

    It is done when the receipt has `finished`. If `matched` is then false, nobody was erased.
    """
    tenant, user = ("" if one is None else str(one) for one in (body.tenant, body.user))
    subject = subject_of(
        request.project, tenant=tenant, user=user if "user" in body.model_fields_set else None
    )
    return Status(202, receipt_of(request_erasure(subject=subject, member=request.member)))


@router.get("/erasures/{int:pk}", auth=TokenAuth(Role.ADMIN), response=ErasureReceipt)
def receipt(request: ProjectRequest, pk: int) -> ErasureReceipt:
    return receipt_of(get_object_or_404(request.project.erasures, pk=pk))
