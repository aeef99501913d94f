"""Turns others' data into events: files, traces, and the calls of memory libraries in either."""
