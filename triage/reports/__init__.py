"""Piles and what to fix next."""
