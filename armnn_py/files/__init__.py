"""Reads pictures, arrays, sound, text and labels as people save them, and writes outputs."""
