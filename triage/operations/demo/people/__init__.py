"""The fictional people who talk to the demo assistant, and the traffic that they make."""
