"""XML text to entries: sitemaps, sitemap indexes, RSS and Atom."""
