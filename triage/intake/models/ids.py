ID_LENGTH = 255
"""The most characters in an id or a name that a sender gives."""
