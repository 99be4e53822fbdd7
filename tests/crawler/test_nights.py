"""Sixty nights of edits, bad nights and kills must not damage any of three copies of a site.

NIGHT_SEEDS=0-199 runs those seeds in place of the usual ones. A seed fixes the site's history and
the jobs. The order of the responses, and so what a kill interrupts, can vary.
"""

import contextlib
import json
import os
import random
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.changing import TROUBLES, ChangingSite, Version
from tests.support.runner import KILLED, Kill, Runner
from tests.support.running import read_jsonl
from tests.support.server import Reply, Site

FIRST, _, LAST = (os.environ.get("NIGHT_SEEDS") or "0-1").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
PAGES = 200
NIGHTS = 60
CALM_NIGHTS = 4
"""The last ones, which have no trouble and no kill."""
HOUR = 3600
DAY = 24 * HOUR
HOLD = 48 * HOUR
START = datetime(2025, 3, 1, 1, tzinfo=UTC).timestamp()


def version_of(title, description, content):
    return Version(title, description, content.removeprefix(f"# {title}").strip())


class Copy:
    """What one consumer holds, and what it has held."""

    def __init__(self, name, site):
        self.name, self.site = name, site
        self.pages = {}
        self.due = set()
        """The pages that it has had, and that it has no reason to drop."""
        self.gone = set()
        """Those that the site has lacked at some time since this copy was last current."""

    def apply(self, records):
        for record in records:
            path = record["url"].removeprefix(self.site.url)
            if record["change"] == "removed":
                self.pages.pop(path, None)
            else:
                description = record["metadata"].get("description")
                self.pages[path] = version_of(record["title"], description, record["content"])
            self.check_page(path)

    def read_tree(self, root):
        self.pages = {}
        for folder, _, names in os.walk(root):
            for name in (name for name in names if name.endswith(".md")):
                _, head, content = Path(folder, name).read_text().split("---\n", 2)
                lines = (line.split(": ", 1) for line in head.splitlines())
                fields = {key: value.strip('"') for key, value in lines}
                self.pages[fields["url"].removeprefix(self.site.url)] = version_of(
                    fields.get("title"), fields.get("description"), content.strip()
                )
        for path in self.due | self.pages.keys():
            self.check_page(path)

    def check_page(self, path):
        if path in self.pages:
            known = self.site.versions.get(path, ())
            assert self.pages[path] in known, f"the {self.name} has a corrupt {path}"
            self.due.add(path)
        elif path in self.due:
            assert path in self.gone, f"the {self.name} has lost {path}"
            self.due.remove(path)

    def check_current(self, may_be_held):
        live = self.site.pages
        stale = sorted(path for path in live if self.pages.get(path) != live[path])
        assert not stale, f"the {self.name} has {self.pages.get(stale[0])}, not {live[stale[0]]}"
        assert may_be_held or self.pages.keys() == live.keys(), f"the {self.name} has dead pages"
        self.gone -= live.keys()


class Simulation:
    """Two jobs share a store. One serves the tree and the webhook, and one writes the changes."""

    def __init__(self, seed, site, receiver, runner, folder):
        self.site, self.receiver, self.runner, self.folder = site, receiver, runner, folder
        self.dice = random.Random(seed)
        self.copies = [Copy(name, site) for name in ("tree", "webhook", "file")]
        self.tree, self.webhook, self.file = self.copies
        self.shell_dates_files = seed % 2
        self.posts = []
        receiver.routes["/"] = self.receive
        self.events = Counter()
        self.troubles = []
        """One for each bad night since a run last ended on a sound one."""
        self.last_sound_run = START
        self.mass_deletion = None
        """The time and the paths of one that may still be held."""
        self.held_since = None
        """When a run first saw it, if the site has been sound since."""

    def receive(self, handler):
        length = int(handler.headers["Content-Length"])
        if len(body := handler.rfile.read(length)) == length:
            self.posts.append(json.loads(body))
        return Reply()

    def first_night(self):
        """A new consumer of changes starts from the site's last run, so it begins with a copy."""
        self.site.now += HOUR
        self.mirror(None)
        self.file.pages, self.file.due = dict(self.tree.pages), set(self.tree.due)
        self.write_changes(None)

    def night(self, number):
        site, dice = self.site, self.dice
        is_calm = number >= NIGHTS - CALM_NIGHTS
        site.now = START + number * DAY
        self.work(is_calm)
        site.set_trouble(None if is_calm else self.choose_trouble())
        if site.trouble:
            self.troubles.append(site.trouble)
            self.events[site.trouble] += 1
            self.held_since = None
        print(f"Night {number}: {site.describe()}")
        jobs = dice.sample([self.mirror, self.write_changes], 2)
        for job in jobs if number == NIGHTS - 1 or dice.random() < 0.1 else jobs[:1]:
            site.now += dice.uniform(0.5, 2) * HOUR
            if not is_calm and dice.random() < 0.2:
                from_output = dice.random() < 0.5
                job(Kill(int(dice.expovariate(1 / (8 if from_output else 50))), from_output))
                site.now += HOUR / 2
                if dice.random() < 0.6:
                    continue  # Nobody starts it again.
            job(None)

    def work(self, is_calm):
        site, luck = self.site, self.dice.random()
        before = set(site.pages)
        site.edit()
        if luck < 0.03 and not is_calm and not self.mass_deletion:
            # If the pages have been missing since a bad night, their wait began then.
            were_missing = {"404", "short-sitemap"}.intersection(self.troubles)
            since = self.last_sound_run if were_missing else site.now
            self.mass_deletion = since, site.delete_many() & self.tree.due & self.file.due
            self.events["mass deletion"] += 1
        elif luck > 0.99:
            site.move_many()
        for copy in self.copies:
            copy.gone |= before - site.pages.keys()

    def choose_trouble(self):
        """One that two runs found 48 hours apart, with no sound run between, would be believed."""
        dice, last = self.dice, self.site.trouble
        if last and self.troubles.count(last) == 1 and dice.random() < 0.3:
            return last
        others = [trouble for trouble in TROUBLES if trouble not in self.troubles]
        return dice.choice(others) if others and dice.random() < 0.15 else None

    def mirror(self, kill):
        root = self.folder / "mirror"
        status = self.crawl(kill, "-o", f"{root}/", "--webhook", self.receiver.url)
        self.tree.read_tree(root)
        while self.posts:
            self.webhook.apply(self.posts.pop(0)["pages"])
        self.check(status, self.tree, self.webhook)

    def write_changes(self, kill):
        now = datetime.fromtimestamp(self.site.now, UTC)
        date = f"{now:%Y-%m-%d}" if self.shell_dates_files else "{date}"
        status = self.crawl(kill, "--changed-only", "-o", f"{self.folder}/changes-{date}.jsonl")
        for file in self.folder.glob("changes-*.jsonl"):
            self.file.apply(read_jsonl(file))
            file.unlink()
        self.check(status, self.file)

    def crawl(self, kill, *flags):
        site = self.site
        site.requests.clear()
        arguments = ["crawl", site.url, f"--db={self.folder}/db", "--delay=0", "--retries=0"]
        status, said = self.runner.run([*arguments, *flags], site.now, kill)
        print(f"{flags[0]} {kill or ''} exits with {status}\n{said[-1500:]}")
        assert status in (0, 1, 3, KILLED)
        self.events["kill"] += status == KILLED
        return status

    def check(self, status, *copies):
        """After any run that ends on a sound night, only a held deletion may be outstanding."""
        site = self.site
        if status == KILLED or site.trouble:
            return
        self.troubles.clear()
        self.last_sound_run = site.now
        if self.mass_deletion:
            self.held_since = self.held_since or site.now
            if site.now > self.held_since + HOLD + HOUR / 4:
                self.mass_deletion = self.held_since = None
        for copy in copies:
            copy.check_current(may_be_held=bool(self.mass_deletion))
            if self.mass_deletion and site.now < self.mass_deletion[0] + HOLD:
                assert self.mass_deletion[1] <= copy.pages.keys(), "a mass deletion was not held"
        assert status == 0 or self.mass_deletion


@pytest.fixture(scope="module")
def runner():
    with contextlib.closing(Runner()) as runner:
        yield runner


@pytest.fixture
def folder():
    """In memory where that is possible: a kill, unlike a power cut, loses nothing unsynced."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None) as name:
        yield Path(name)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_no_night_damages_a_copy_and_each_ends_equal_to_the_site(seed, runner, folder):
    with ChangingSite(seed, PAGES, START) as site, Site() as receiver:
        simulation = Simulation(seed, site, receiver, runner, folder)
        simulation.first_night()
        for number in range(1, NIGHTS):
            simulation.night(number)
    for copy in simulation.copies:
        assert copy.pages == site.pages
    print(simulation.events)
