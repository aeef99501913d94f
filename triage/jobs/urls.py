from django.urls import path

from triage.jobs import views

app_name = "jobs"
urlpatterns = [
    path("settings/jobs/", views.job_list, name="list"),
    path("settings/jobs/<int:pk>/retry/", views.retry, name="retry"),
]
