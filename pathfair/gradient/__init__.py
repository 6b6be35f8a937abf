"""Stage 4: the gradient D and the influence function φ."""
