from django.urls import path

from triage.intake import views

app_name = "intake"
urlpatterns = [
    path("data/users/", views.user_list, name="users"),
    path("data/users/<int:pk>/", views.user_store, name="user"),
    path("data/users/<int:pk>/memory/", views.memory_history, name="memory"),
]
