"""URL to response: HTTP, robots.txt, rate limits, retries and protection from SSRF."""
