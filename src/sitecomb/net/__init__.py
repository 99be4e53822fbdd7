"""URL to response: HTTP, robots rules, pacing, retries and the address rule."""
