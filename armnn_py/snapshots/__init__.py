"""Whole compiled models in the disk cache, which start without the importers, the optimiser or LLVM."""
