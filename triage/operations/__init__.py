"""Work that crosses every step, such as the demo."""
