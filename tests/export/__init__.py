"""Exports real architectures as test cases."""
