"""Measures the guard on labelled conversations.

corpus    reads and checks the files
replay    plays each conversation through a real guard
figures   what is counted, and out of what
report    the figures as text and JSON
"""
