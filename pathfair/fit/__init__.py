"""Stage 5: fit the nuisances of an expression to data, and estimate."""
