"""Reads pictures, arrays and labels as people save them, and writes outputs."""
