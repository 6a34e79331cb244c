"""What is decided, whichever judge is asked: the ladder, user rules, trust, secrets and self-protection."""
