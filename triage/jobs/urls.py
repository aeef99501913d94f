from django.urls import path

from triage.jobs import views

app_name = "jobs"
urlpatterns = [
    path("settings/jobs/", views.status, name="status"),
    path("settings/jobs/<int:pk>/retry/", views.retry, name="retry"),
]
