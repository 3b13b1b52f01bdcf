"""A language server for .rw files: python -m rewire.lsp."""
