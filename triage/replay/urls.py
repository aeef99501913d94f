from django.urls import include, path

from triage.replay.views import runs, sets

app_name = "replay"
_pages = [
    path("", runs.index, name="index"),
    path("new/", runs.new_run, name="new_run"),
    path("runs/<int:pk>/", runs.run_detail, name="run"),
    path("runs/<int:pk>/export/", runs.export_run, name="export_run"),
    path("sets/import/", sets.upload, name="import_set"),
    path("sets/<int:pk>/", sets.set_detail, name="set"),
    path("sets/<int:pk>/export/", sets.export, name="export_set"),
    path("sets/<int:pk>/freeze/", sets.freeze_set, name="freeze"),
    path("sets/<int:pk>/case/", sets.set_case, name="case"),
    path("add/<int:pk>/", sets.add_badcase, name="add_case"),
]
urlpatterns = [path("replays/", include(_pages))]
