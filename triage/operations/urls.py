from django.urls import path

from triage.operations import views

app_name = "operations"
urlpatterns = [
    path("settings/", views.settings, name="settings"),
]
