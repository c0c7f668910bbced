"""The executable specification: finds the public classes, and runs their examples on each backend."""
