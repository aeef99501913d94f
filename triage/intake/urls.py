from django.urls import path

from triage.intake import store_views, views

app_name = "intake"
urlpatterns = [
    path("data/", views.data, name="data"),
    path("data/imports/<int:pk>/", views.import_detail, name="import"),
    path("data/imports/<int:pk>/preview/", views.preview, name="preview"),
    path("data/users/", store_views.user_list, name="users"),
    path("data/users/<int:pk>/", store_views.user_store, name="user"),
    path("data/users/<int:pk>/memory/", store_views.memory_history, name="memory"),
]
