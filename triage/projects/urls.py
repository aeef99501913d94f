from django.urls import path

from triage.projects import views

app_name = "projects"
urlpatterns = [
    path("settings/members/", views.member_list, name="members"),
    path("settings/members/<int:pk>/", views.change_member, name="member"),
    path("settings/tokens/", views.token_list, name="tokens"),
    path("settings/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
]
