"""Stage 3: the verdict, and the formula for Θ."""
