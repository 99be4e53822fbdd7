"""Site to a stream of entries: locate its sitemaps, and read their indexes."""
