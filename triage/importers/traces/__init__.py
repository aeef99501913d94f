"""Turns traces into events.

otlp, protobuf -> conventions/ -> condensing -> staging -> interpreting -> assembly -> revisions
what was sent     what it means   what we keep         one trace  a conversation
"""
