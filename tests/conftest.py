import ipaddress
import os
import shutil
import signal
import socket
import ssl

import pytest
import trustme

from sitecomb.pages.workers import Workers
from tests.support.postgres import Postgres, find_programs
from tests.support.running import crawl
from tests.support.server import Site


def pytest_configure():
    # A shell's background job ignores SIGINT, and the processes that tests interrupt would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "postgres" in item.fixturenames:
            item.add_marker(pytest.mark.postgres)


def pytest_runtest_setup(item):
    has_browser = shutil.which("chromium") or os.environ.get("CI")
    if item.get_closest_marker("browser") and not has_browser:
        pytest.skip("needs Debian's chromium")


@pytest.fixture(autouse=True)
def _alone(tmp_path, monkeypatch):
    """Each test works in a folder of its own, with no proxy and no settings from outside."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ:
        if name.lower().endswith("_proxy") or name.startswith("SITECOMB_"):
            monkeypatch.delenv(name)


class LastingWorkers(Workers):
    """Real conversion processes, which a crawl leaves running for the next."""

    def close(self):
        pass


@pytest.fixture(scope="session")
def lasting_workers():
    started = []
    yield started
    for workers in started:
        Workers.close(workers)


@pytest.fixture(autouse=True)
def _warm_workers(request, monkeypatch, lasting_workers):
    """Starting them is most of the cost of a small crawl, so tests share them."""
    if request.node.get_closest_marker("own_workers"):
        while lasting_workers:
            Workers.close(lasting_workers.pop())
    else:
        lasting_workers[:] = lasting_workers or [LastingWorkers()]
        monkeypatch.setattr("sitecomb.crawler.run.Workers", lambda: lasting_workers[0])


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def elsewhere():
    """A site at a second loopback address: a private host that the user has not named."""
    with Site("127.0.0.2") as site:
        yield site


@pytest.fixture
def secure_site(_alone):
    """A site of one page on https, whose authority is in ca.pem."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    with Site(tls=context) as site:
        site.publish(["/a"])
        yield site


@pytest.fixture
def dead_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def names(monkeypatch):
    """A table of host names that stands in for DNS, so that no query leaves the machine."""
    table, resolve = {}, socket.getaddrinfo

    def getaddrinfo(host, *arguments, **keywords):
        try:
            address = ipaddress.ip_address(table.get(host, host))
        except ValueError:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known") from None
        return resolve(str(address), *arguments, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return table


@pytest.fixture(scope="session")
def postgres():
    if find_programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def db(request, monkeypatch, _alone):
    """The store: the default file, but under `on_both_databases`. Commands find it too."""
    if getattr(request, "param", "sqlite") == "sqlite":
        return "sitecomb.db"
    url = request.getfixturevalue("postgres").emptied_database()
    monkeypatch.setenv("SITECOMB_DB", url)
    return url


@pytest.fixture
def nightly(site, db):
    """Crawl the site into the same store each time. The server's log shows only the last run."""

    def run(path="", **options):
        site.requests.clear()
        return crawl(site.url + path, db=db, **options)

    return run
