"""Whole sites to the workers of a Ray cluster."""
