"""Programs in languages other than the shell's, read for the library calls that have effects."""
