"""Audits a site's sitemaps: `run` reads them, `checks` finds the faults, `report` writes them."""
