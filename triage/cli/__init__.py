"""The command line. Each module parses, calls the function that does the work, and prints."""
