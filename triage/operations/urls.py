from django.urls import path

from triage.operations import privacy_views, trace_views, undo_views, views

app_name = "operations"
urlpatterns = [
    path("data/imports/<int:pk>/undo/", undo_views.undo_import, name="undo"),
    path("settings/", views.settings, name="settings"),
    path("settings/traces/", trace_views.trace_settings, name="traces"),
    path("settings/privacy/", privacy_views.privacy, name="privacy"),
    path("settings/privacy/erase/", privacy_views.erase, name="erase"),
    path("settings/privacy/erasures/<int:pk>/", privacy_views.erasure, name="erasure"),
]
