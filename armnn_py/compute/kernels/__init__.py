"""The kernel families, and the formulas that run in them."""
