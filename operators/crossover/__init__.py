"""Operators that combine two solutions into one offspring."""
