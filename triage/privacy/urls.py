from django.urls import path

from triage.privacy import views

app_name = "privacy"
urlpatterns = [
    path("data/imports/<int:pk>/undo/", views.undo_import, name="undo"),
    path("settings/privacy/erase/", views.erase, name="erase"),
    path("settings/privacy/erasures/<int:pk>/", views.erasure, name="erasure"),
]
