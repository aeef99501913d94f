"""Turns traces into events.

otlp, protobuf -> conventions/ -> digest -> staging -> reading -> assembly -> revisions
what was sent     what it means   what we keep         one trace  a conversation
"""
