"""Stage 1: text and files to declarations, and back."""
