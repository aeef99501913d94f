"""The event format: what makes an event the same one, whose it is, masking it and storing it."""
