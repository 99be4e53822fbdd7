"""What differs on each load of a page, and so is no change to it."""

import re

_MAIL_KEY = re.compile(r"(?<=/cdn-cgi/l/email-protection)#[\da-f]+")


def without_noise(text: str) -> str:
    """For comparing markdown, a title or a URL. The result is never stored or shown."""
    return _MAIL_KEY.sub("", text)
