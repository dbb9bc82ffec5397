"""Ops that run as soon as they are called, and Python functions that run as one compiled step."""
