"""The Django project: one app for each step of the loop."""
