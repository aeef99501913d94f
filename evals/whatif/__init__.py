"""Experiments on a set: other search settings, a smaller store, a stage that did its job."""
