"""Stage 7: results as text, pictures and pages."""
