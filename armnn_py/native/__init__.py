"""Runs machine code on this CPU's threads. It imports neither LLVM nor graphs, so it is quick to start."""
