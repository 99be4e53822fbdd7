"""Temporary SQLite tables that keep a run's memory flat. They do without SQLAlchemy."""
