"""Every option, declared once: the library's keywords and the command line's flags derive from it.

Options are grouped by concern, and each layer is handed its own group.
"""
