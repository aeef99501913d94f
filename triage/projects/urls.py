from django.urls import path

from triage.projects import audit_views, views

app_name = "projects"
urlpatterns = [
    path("settings/members/", views.member_list, name="members"),
    path("settings/members/<int:pk>/", views.change_member, name="member"),
    path("settings/tokens/", views.token_list, name="tokens"),
    path("settings/tokens/<int:pk>/revoke/", views.revoke_token, name="revoke_token"),
    path("settings/audit/", audit_views.trail, name="audit"),
    path("settings/audit/export.csv", audit_views.export, name="export_audit"),
]
