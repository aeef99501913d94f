from django.urls import path

from triage.harvest import views

app_name = "harvest"
urlpatterns = [
    path("data/conversations/", views.conversation_list, name="conversations"),
    path("data/conversations/<int:pk>/", views.conversation, name="conversation"),
    path("data/messages/<int:pk>/", views.message, name="message"),
    path("data/messages/<int:pk>/flag/", views.flag_answer, name="flag"),
]
