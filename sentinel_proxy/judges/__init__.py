"""Judges say what they think of a call, an output or a reply. What follows from that is for policy to decide."""
