"""The expression types, and one module for each operation on them."""
