"""The adapter that makes `crawl_sitemap` a drop-in for OpenChrome's tool of that name.

It holds that tool's defaults, error texts, glob dialect and cache policy. No other tool uses them.
"""
