"""Decide what to fetch, run the loop, and record the outcomes."""
