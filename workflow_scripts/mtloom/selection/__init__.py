"""Choosing among pairs, lines, hypotheses and searches."""
