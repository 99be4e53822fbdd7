"""An audit's report, in each of its formats."""
