"""A PostgreSQL store's URL, as libpq's users write it, and its name without the password."""

import contextlib
import re
from urllib.parse import unquote

import sqlalchemy as sa

from sitecomb.core.errors import OptionsError

_SHOWN_PARAMETERS = ("host", "port", "dbname", "user", "service")
_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?P<user>[^@/?#]*@)?(?P<servers>[^@/?#]*)(?P<rest>[^@#]*)",
    re.IGNORECASE,
)
_DEFAULT_PORT = 5432


def read_url(written: str) -> sa.URL:
    """No complaint quotes it: where it is malformed, the password could be any part."""
    with contextlib.suppress(ValueError, sa.exc.ArgumentError):
        if (parts := _URL.fullmatch(written)) and written.isprintable():
            url = sa.make_url(f"postgresql://{parts['user'] or ''}{parts['rest']}")
            servers = [sa.make_url(f"postgresql://{each}") for each in parts["servers"].split(",")]
            hosts = [unquote(server.host or "") for server in servers]
            if len(servers) == 1:
                return url.set(host=hosts[0] or None, port=servers[0].port)
            ports = [str(server.port or _DEFAULT_PORT) for server in servers]
            several = {"host": ",".join(hosts), "port": ",".join(ports)}
            # Or a standby that comes first would be tried for ever.
            return url.set(query={"target_session_attrs": "read-write", **several, **url.query})
    raise OptionsError(
        "a PostgreSQL store is written postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
        " with any @ / ? or # in the password as %40 %2F %3F or %23"
    )


def name_of(url: sa.URL) -> str:
    shown = {name: value for name, value in url.query.items() if name in _SHOWN_PARAMETERS}
    return unquote(
        str(
            sa.URL.create("postgresql", url.username, None, url.host, url.port, url.database, shown)
        )
    )
