"""Graph rewrites, and the manager that runs them."""
