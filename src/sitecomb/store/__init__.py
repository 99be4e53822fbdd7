"""All SQL: the lasting store, and the scratch tables that keep a run's memory flat."""
