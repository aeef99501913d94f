from io import BytesIO
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from evals import sets
from evals.errors import Refused
from evals.runs.checks import labelled
from evals.sets.converters.converted import Conversion
from evals.sets.coverage import coverage
from evals.sets.diff import diff_sets
from evals.sets.files import dump_document, export_set
from evals.sets.scalars import option_text
from triage.projects.access import ProjectRequest, back, project_view
from triage.projects.downloads import text_download
from triage.projects.models import Role
from triage.replay.auditing import record_set
from triage.replay.blindness import withheld_tests
from triage.replay.drafts import DEFAULT_SET, add_case
from triage.replay.editing import EditConflict, Excerpt, edit_case, remove_shown_case
from triage.replay.forms import CaseForm
from triage.replay.models import Set, Version
from triage.replay.replacing import NameTaken
from triage.replay.set_files import read_stream, store_imported
from triage.replay.sets import freeze, put_case
from triage.replay.targets import usual_target
from triage.replay.trials import start_trial

_LARGEST_UPLOAD = 20 * 2**20
_NEW_CASE = {
    "case": "id: bakery-city\nstore: maya\nquestion: Any bakeries nearby?\nexpect:\n  recalled: [Paris]\n",
    "stores": "maya:\n  memories:\n    - {id: m1, text: Lives in Paris}\n",
}


def _shown(request: ProjectRequest, pk: int) -> tuple[Set, Version | None, sets.Set]:
    """The set, the version that the URL asks for if it does, and the content of whichever is meant."""
    stored = get_object_or_404(request.project.sets, pk=pk)
    if not (number := request.GET.get("version")):
        return stored, None, stored.content
    if not number.isdecimal():
        raise Http404
    version = get_object_or_404(stored.versions, number=int(number))
    return stored, version, version.content


@project_view(Role.VIEWER)
def set_detail(request: ProjectRequest, pk: int) -> HttpResponse:
    stored, version, content = _shown(request, pk)
    hidden = withheld_tests(stored.pk, request.member)
    cases = [case for case in content.cases if case.id not in hidden]
    page = Paginator(cases, 50).get_page(request.GET.get("page"))
    origins = dict(stored.origins.filter(key__in=[case.id for case in page]).values_list("key", "case"))
    versions = list(stored.versions.defer("document").select_related("member"))
    own = next((each for each in versions if not each.uploaded), None)
    context = {
        "set": stored,
        "version": version,
        "content": content,
        "versions": versions,
        "own": own,
        "is_frozen": own and own.hash == stored.hash,
        "page": page,
        "withheld": len(content.cases) - len(cases),
        "rows": [(case, labelled(case.expect), origins.get(case.id)) for case in page],
    }
    return render(request, "replay/set.html", context)


@project_view(Role.VIEWER)
def set_diff(request: ProjectRequest, pk: int) -> HttpResponse:
    """From the version `since`, by default the one before, to `version` or the set as it is now."""
    stored, version, content = _shown(request, pk)
    since = request.GET.get("since", "")
    earlier = stored.versions.order_by("uploaded", "-number")
    earlier = earlier.filter(number__lt=version.number) if version else earlier
    old = (stored.versions.filter(number=int(since)) if since.isdecimal() else earlier).first()
    if old is None:
        raise Refused("There is no such earlier version to compare with.")
    hidden, changes = withheld_tests(stored.pk, request.member), diff_sets(old.content, content)
    named = [(change, change.part.partition(" ")[2]) for change in changes]
    shown = [change for change, name in named if name not in hidden]
    context = {
        "set": stored,
        "version": version,
        "old": old,
        "numbers": stored.versions.values_list("number", flat=True),
        "page": Paginator(shown, 50).get_page(request.GET.get("page")),
        "withheld": len(hidden & {name for _, name in named}),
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
    if key in withheld_tests(stored.pk, request.member):
        raise Refused("Review is blind, and this test's case is open again. Give your verdict on it first.")
    current, is_post = Excerpt.of(content, key), request.method == "POST"
    if is_post and version:
        raise Refused("A version never changes. Edit the set, and freeze it again.")
    form = CaseForm(request.POST) if is_post else CaseForm(initial=_NEW_CASE)
    shown = form.excerpt_shown() or current
    if key and not (current.case or form.excerpt_shown()):
        raise Http404
    if key and not is_post:
        form = CaseForm(initial=CaseForm.filled(current, shown=current))
    if "remove" in request.POST:
        remove_shown_case(regression_set=stored, key=key, shown=shown)
        messages.success(request, f"Removed {key}. Any version that holds it keeps it.")
        return redirect(stored)
    conflict = None
    if form.is_valid():
        typed, overruling = form.cleaned_data, form.cleaned_data["overruling"]
        edit: dict[str, Any] = {"regression_set": stored, "case": typed["case"], "stores": typed["stores"]}
        try:
            if key:
                saved = edit_case(**edit, key=key, shown=shown, overruling=overruling, member=request.member)
            else:
                saved = put_case(**edit)
        except EditConflict as found:
            conflict, overruling = found, bool(found.clashes) or overruling
            initial = CaseForm.filled(found.merged, shown=found.current)
            form = CaseForm(initial=initial | {"overruling": overruling})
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
        "is_removed": not current.case,
        "conflict": conflict,
        "clashes": [
            (" › ".join(clash.place), _as_typed(clash.theirs), _as_typed(clash.mine))
            for clash in (conflict.clashes if conflict else ())
        ],
    }
    return render(request, "replay/case.html", context, status=conflict.status if conflict else 200)


def _as_typed(value: Any) -> str:
    if value is None:
        return ""
    return dump_document(value) if isinstance(value, dict | list) else option_text(value)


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
    choices = Conversion(answers="no_answers" not in request.POST)
    imported = read_stream(
        BytesIO(file.read()), name=file.name or "", choices=choices, project=request.project
    )
    name = request.POST.get("asked" if "replace" in request.POST else "name", "").strip()
    try:
        stored = store_imported(
            project=request.project,
            imported=imported,
            name=name,
            member=request.member,
            consent=request.POST.get("replace", ""),
        )
    except Refused as refusal:
        if not (name or isinstance(refusal, NameTaken)):
            raise
        page = "replay/import_form.html#question" if request.htmx else "replay/import.html"
        return render(request, page, {"taken" if isinstance(refusal, NameTaken) else "problem": refusal})
    record_set("imported a set", stored.version, member=request.member)
    messages.success(request, f"Imported as {stored.version}. {stored.notice}".strip())
    if imported.notices:
        messages.warning(request, " ".join(imported.notices))
    address = stored.version.set.get_absolute_url()
    return HttpResponseClientRedirect(address) if request.htmx else redirect(address)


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
