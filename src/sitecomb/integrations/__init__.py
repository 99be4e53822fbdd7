"""Adapters for other frameworks. Each needs its framework, which sitecomb does not install."""
