"""How to install an optional part."""


def install_line(extra: str) -> str:
    # In any other folder, the same line fails or installs some other project.
    return f"""pip install ".[{extra}]" in sitecomb's source folder"""
