"""From an identified effect to its gradient and influence function."""
