"""``evenhand app``."""


def app() -> None:
    """Open a page in the browser on which to audit a file, on this machine only."""
