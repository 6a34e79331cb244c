"""What each program does with its arguments. Every module has a table, `HANDLERS`, from program to function."""
