from io import BytesIO

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evals import sets
from evals.checks import labelled
from evals.coverage import coverage
from evals.importers.imported import Choices
from evals.setdiff import diff_sets
from evals.setfile import dump_document, export_set
from triage.projects.access import ProjectRequest, back, project_view
from triage.projects.downloads import text_download
from triage.projects.errors import Refused
from triage.projects.models import Role
from triage.replay.auditing import record_set
from triage.replay.drafts import DEFAULT_SET, add_case
from triage.replay.forms import CaseForm
from triage.replay.models import Set, Version
from triage.replay.set_files import read_stream, store_imported
from triage.replay.sets import freeze, put_case, remove_case
from triage.replay.targets import usual_target
from triage.replay.trials import start_trial

_LARGEST_UPLOAD = 20 * 2**20
_NEW_CASE = {
    "case": "id: bakery-city\nstore: maya\nquestion: Any bakeries nearby?\nexpect:\n  recalled: [Paris]\n",
    "stores": "maya:\n  memories:\n    - {id: m1, text: Lives in Paris}\n",
}


def _shown(request: ProjectRequest, pk: int) -> tuple[Set, Version | None, sets.Set]:
    """The set, the version that the URL asks for if it does, and the content of whichever is meant."""
    stored = get_object_or_404(request.project.sets.defer("document"), pk=pk)
    if not (number := request.GET.get("version")):
        return stored, None, stored.content
    if not number.isdecimal():
        raise Http404
    version = get_object_or_404(stored.versions, number=int(number))
    return stored, version, version.content


@project_view(Role.VIEWER)
def set_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    stored, version, content = _shown(request, pk)
    page = Paginator(content.cases, 50).get_page(request.GET.get("page"))
    origins = dict(stored.origins.filter(key__in=[case.id for case in page]).values_list("key", "case"))
    versions = list(stored.versions.defer("document").select_related("member"))
    context = {
        "set": stored,
        "version": version,
        "content": content,
        "versions": versions,
        "is_frozen": bool(versions) and versions[0].hash == stored.hash,
        "page": page,
        "rows": [(case, labelled(case.expect), origins.get(case.id)) for case in page],
    }
    return render(request, "replay/set.html", context)


@project_view(Role.VIEWER)
def set_diff(request: ProjectRequest, pk: int) -> HttpResponse:
    """From the version `since`, by default the one before, to `version` or the set as it is now."""
    stored, version, content = _shown(request, pk)
    since = request.GET.get("since", "")
    earlier = stored.versions.filter(number__lt=version.number) if version else stored.versions.all()
    old = (stored.versions.filter(number=int(since)) if since.isdecimal() else earlier).first()
    if old is None:
        raise Refused("There is no such earlier version to compare with.")
    context = {
        "set": stored,
        "version": version,
        "old": old,
        "numbers": stored.versions.values_list("number", flat=True),
        "page": Paginator(diff_sets(old.content, content), 50).get_page(request.GET.get("page")),
    }
    return render(request, "replay/diff.html", context)


@project_view(Role.VIEWER)
def set_coverage(request: ProjectRequest, pk: int) -> HttpResponse:
    stored, _, content = _shown(request, pk)
    return render(request, "replay/coverage.html", {"set": stored, "kinds": coverage(content)})


@project_view(Role.VIEWER, post=Role.REVIEWER)
def set_case(request: ProjectRequest, pk: int) -> HttpResponse:
    """One case with its stores; with no `id`, a new one."""
    stored, version, content = _shown(request, pk)
    key = request.GET.get("id", "")
    initial = _NEW_CASE
    if key:
        case = next((case for case in content.cases if case.id == key), None)
        if case is None:
            raise Http404
        stores = {name: content.stores[name].as_dict() for name in case.store_names}
        initial = {"case": dump_document(case.as_dict()), "stores": dump_document(stores)}
    form = CaseForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_bound and version:
        raise Refused("A version never changes. Edit the set, and freeze it again.")
    if "remove" in request.POST:
        remove_case(regression_set=stored, key=key)
        messages.success(request, f"Removed {key}. Earlier versions keep it.")
        return redirect(stored)
    if form.is_valid():
        try:
            saved = put_case(regression_set=stored, replacing=key, **form.cleaned_data)
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"Saved {saved.id}.")
            return redirect(stored)
    context = {
        "set": stored,
        "version": version,
        "key": key,
        "form": form,
        "origin": stored.origins.filter(key=key).first(),
    }
    return render(request, "replay/case.html", context)


@project_view(Role.VIEWER)
def export(request: ProjectRequest, pk: int) -> HttpResponse:
    stored, version, content = _shown(request, pk)
    record_set("exported a set", version or stored, member=request.member)
    return text_download(f"{stored}.yaml", "application/yaml", export_set(content))


@project_view(Role.REVIEWER)
@require_POST
def freeze_set(request: ProjectRequest, pk: int) -> HttpResponse:
    stored = get_object_or_404(request.project.sets, pk=pk)
    messages.success(request, f"Frozen as {freeze(regression_set=stored, member=request.member)}.")
    return redirect(stored)


@project_view(Role.REVIEWER)
@require_POST
def upload(request: ProjectRequest) -> HttpResponse:
    file = request.FILES.get("file")
    if file is None:
        raise Refused("Choose a set file to import.")
    if (file.size or 0) > _LARGEST_UPLOAD:
        raise Refused("That file is too large for the browser. Use: badcase set import FILE")
    choices = Choices(answers="no_answers" not in request.POST)
    imported = read_stream(
        BytesIO(file.read()), name=file.name or "", choices=choices, project=request.project
    )
    version = store_imported(project=request.project, imported=imported, member=request.member)
    record_set("imported a set", version, member=request.member)
    messages.success(request, f"Imported as {version}.")
    if imported.notices:
        messages.warning(request, " ".join(imported.notices))
    return redirect(version.set)


@project_view(Role.REVIEWER)
@require_POST
def add_badcase(request: ProjectRequest, pk: int) -> HttpResponseBase:
    case = get_object_or_404(request.project.cases, pk=pk)
    name = request.POST.get("set", "").strip() or DEFAULT_SET
    test = add_case(case=case, set_name=name, expected=request.POST.get("expected", ""))
    if target := usual_target(request.project):
        start_trial(test=test, target=target)
    messages.success(request, f"Added to the set {name}.")
    return back(request)
