"""Operators under simulated annealing, with adaptive penalties on violated constraints."""
