"""Site to a stream of entries: locate its sitemaps, and walk their indexes."""
