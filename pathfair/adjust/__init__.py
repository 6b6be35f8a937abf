"""Stage 6: adjust a predictor until it meets its constraints."""
