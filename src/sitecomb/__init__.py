"""Turn a website into clean, current data, sitemaps first."""
