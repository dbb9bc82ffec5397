"""Turns a file's nodes into ops, and raises its control flow to regions."""
