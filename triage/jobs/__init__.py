"""Durable work on Celery. Rows are the truth; queue messages are hints."""
