from django.urls import path

from triage.operations import trace_views, views

app_name = "operations"
urlpatterns = [
    path("settings/", views.settings, name="settings"),
    path("settings/traces/", trace_views.trace_settings, name="traces"),
    path("settings/privacy/", views.privacy, name="privacy"),
]
