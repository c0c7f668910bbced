"""What the commands find out about a model or a machine, as plain data."""
