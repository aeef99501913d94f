"""A small assistant with long-term memory. It knows nothing of the simulated people who talk to it."""
