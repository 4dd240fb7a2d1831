"""One script per learner."""
