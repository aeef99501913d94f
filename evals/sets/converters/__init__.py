"""Sets from other people's formats: a table of questions, LoCoMo and LongMemEval."""
