"""Turns files into events. `formats` lists the importers, and `opening` gets records out of bytes."""
