"""A recipe for each layer. The modules here are found without being listed."""
