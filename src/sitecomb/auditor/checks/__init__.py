"""The checks of an audit, a module for each subject."""
