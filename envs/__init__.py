"""Thin Gymnasium classes over the searches."""
