"""A real PostgreSQL server on loopback, with its files in a temporary folder."""

import contextlib
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.running import wait_until

PASSWORD = "s3cr3t-pa55"


def find_programs():
    """Debian keeps the server off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return Path(initdb).resolve().parent if initdb else None


class Postgres:
    def __init__(self, *settings, standby_of=None):
        self._primary = standby_of
        self._settings = [word for setting in settings for word in ("-c", setting)]
        self._programs = find_programs()
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-"))
        self._numbers = itertools.count()
        self._reused = None
        self._as_owner = {"cwd": self._folder}
        if os.geteuid() == 0:  # It refuses to run as root.
            self._as_owner["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        # Bound but not listening, so that the port stays ours across a restart.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port = self._reserved.getsockname()[1]

    def __enter__(self):
        if self._primary:
            self._copy_primary()
            return self
        (self._folder / "password").write_text(PASSWORD)
        flags = "-D data -U admin --pwfile password -A password -E UTF8 --locale C.UTF-8 --no-sync"
        command = [self._programs / "initdb", *flags.split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as_owner)
        self.start()
        self.execute(f"CREATE ROLE crawler LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *exception):
        self.stop(signal.SIGQUIT)
        self._reserved.close()
        shutil.rmtree(self._folder)

    def start(self):
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self._settings]
        with (self._folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [self._programs / "postgres", *flags], stderr=log, **self._as_owner
            )
        wait_until(self._answers)

    def stop(self, how=signal.SIGINT):
        """SIGINT is a fast shutdown, and SIGQUIT a crash."""
        self.process.send_signal(how)
        self.process.wait()

    def url(self, database, user="crawler"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self, settings=""):
        """Its URL, for an owner who is no superuser."""
        name = f"store{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} OWNER crawler {settings}")
        return self.url(name)

    def emptied_database(self):
        """The same one each time, which is quicker than a new one."""
        self._reused = self._reused or self.new_database()
        self.execute(
            "SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE usename = 'crawler'"
        )
        with psycopg.connect(self._reused) as connection:
            connection.execute("DROP SCHEMA IF EXISTS sitecomb CASCADE")
        return self._reused

    def execute(self, statement):
        with psycopg.connect(self.url("postgres", "admin"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def _copy_primary(self):
        source = self._primary.url("postgres", "admin")
        flags = "-D data --write-recovery-conf --checkpoint fast --no-sync"
        command = [self._programs / "pg_basebackup", "-d", source, *flags.split()]
        subprocess.run(command, check=True, **self._as_owner)
        self.start()
        self._primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
        self._primary.execute("SELECT pg_reload_conf()")
        in_step = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
        wait_until(lambda: self._primary.execute(in_step))

    def _answers(self):
        assert self.process.poll() is None, (self._folder / "log").read_text()
        with contextlib.suppress(psycopg.OperationalError):
            return self.execute("SELECT 1")
