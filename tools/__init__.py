"""Scripts for maintainers: they make the sample models, and check an installation."""
