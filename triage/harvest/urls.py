from django.urls import path

from triage.harvest import rule_views, views

app_name = "harvest"
urlpatterns = [
    path("settings/rules/", rule_views.rule_list, name="rules"),
    path("settings/phrases/<int:pk>/remove/", rule_views.remove_phrase, name="remove_phrase"),
    path("data/conversations/", views.conversation_list, name="conversations"),
    path("data/conversations/<int:pk>/", views.conversation, name="conversation"),
    path("data/messages/<int:pk>/", views.message, name="message"),
    path("data/messages/<int:pk>/flag/", views.flag_answer, name="flag"),
]
