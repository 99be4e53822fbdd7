"""Rendering in a tab of `net.chrome`.

Chrome has no network of its own here. Every request that a page makes is intercepted and made by
the `Fetcher`, so robots.txt, rate limits, headers, the proxy and the SSRF check hold without a
second implementation, and whatever cannot be intercepted fails.
"""
