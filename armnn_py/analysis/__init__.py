"""The work behind the commands: running, timing, checking and describing a model or a machine."""
