"""Tests rules for soundness. It is a command, `python -m rewire.check`, and has no API."""
