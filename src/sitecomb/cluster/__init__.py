"""Whole sites to the workers of a Ray cluster."""

import os

# Read as Ray loads. Its handler, once removed, would leave SIGTERM to kill `watch` outright.
os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
