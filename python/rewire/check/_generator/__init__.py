"""Makes up graphs from a compiled pattern."""
