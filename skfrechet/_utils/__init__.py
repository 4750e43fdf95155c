"""Numerical and plumbing helpers that know nothing of spaces or estimators."""
