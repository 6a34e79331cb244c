"""A shell that runs nothing: it parses with tree-sitter, expands what it can, and hands each command on."""
