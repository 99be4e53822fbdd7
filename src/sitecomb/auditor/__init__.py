"""Findings about a site's sitemaps, and their report."""
