"""All SQL: the persistent store, and the scratch tables that keep a run's memory flat."""
