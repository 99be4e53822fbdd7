"""Crawling on a Ray cluster, where each worker is given whole sites."""

import os

# Read when Ray is imported. After Ray removed its handler, SIGTERM would kill `watch` uncleanly.
os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
