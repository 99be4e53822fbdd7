"""A site that is edited every day, and now and then has a bad night."""

import random
from collections import defaultdict
from datetime import UTC, datetime
from email.utils import formatdate
from typing import NamedTuple

from tests.support.library import prose, served
from tests.support.server import Reply, Site, tag_of

SECTIONS = ("/news/", "/guides/", "/shop/")
TROUBLES = ("404", "soft-404", "short-sitemap", "wall", "outage")

_FORM = '<form method="post"><input name="user"><input type="password" name="secret"></form>'
_GATE = "/gate"
_WALLS = [
    served("Sign in", f"Please sign in to read on. {_FORM}"),
    served("Kirjaudu", f"Kirjaudu sisään jatkaaksesi lukemista. {_FORM}"),
    served("Your privacy", "We and our partners use cookies. Accept all, or manage your choices."),
    served("Soukromí", "Než budete pokračovat, potřebujeme váš souhlas se zpracováním údajů."),
]
_SOFT_404S = [
    served("Page not found", "Sorry, we could not find what you were looking for."),
    served("Hoppá", "A keresett oldal sajnos nem található ezen a webhelyen."),
]
_OUTAGES = [
    Reply(status=500),
    Reply(status=502),
    served("Back soon", "The site is down for maintenance.", links=[]),
]


class Version(NamedTuple):
    title: str
    description: str
    text: str


class ChangingSite(Site):
    """`pages` is what the site truly holds. A trouble changes only what it answers."""

    def __init__(self, seed, size, now):
        super().__init__()
        self.now = now
        self.pages = {}
        self.versions = defaultdict(set)
        """Every version that each path has had."""
        self.trouble = None
        self._dice, self._size = random.Random(f"site {seed}"), size
        self._lastmods, self._earlier, self._deleted = {}, {}, {}
        self._instead, self._affected = None, ()
        self.robots("Sitemap: /sitemap.xml")
        self._put("/", Version("The town library", "Our home page", prose("/", 30)))
        for _ in range(size - 1):
            self._add()
        self.set_trouble(None)

    def date(self):
        return formatdate(self.now, usegmt=True)

    def reply_for(self, path):
        is_page = path not in ("/robots.txt", "/sitemap.xml", _GATE)
        if self._affected is None or (is_page and path.startswith(self._affected)):
            return self._instead
        return super().reply_for(path.partition("?")[0])

    def edit(self):
        """An ordinary day's work."""
        dice = self._dice
        for path in self._some(5):
            old = self.pages[path]
            choices = [
                old._replace(text=f"{old.text} {prose(dice.random(), 4)}"),
                old._replace(text=prose(dice.random(), 30)),
                old._replace(title=prose(dice.random(), 3)),
                old._replace(description=prose(dice.random(), 6)),
                self._earlier.get(path, old),
            ]
            self._earlier[path] = old
            self._put(path, dice.choice(choices))
        for path in self._some(1):
            self._move(path)
        for path in self._some(2):
            self._delete(path)
        for _ in range(dice.randint(0, 2 if len(self.pages) >= self._size else 8)):
            self._add()
        if self._deleted and dice.random() < 0.2:
            self._put(*self._deleted.popitem())

    def delete_many(self):
        """Returns their paths."""
        paths = self._dice.sample(sorted(self.pages)[1:], len(self.pages) * 3 // 10)
        for path in paths:
            self._delete(path)
        return set(paths)

    def move_many(self):
        for path in self._dice.sample(sorted(self.pages)[1:], len(self.pages) // 4):
            self._move(path)

    def set_trouble(self, trouble):
        """The same trouble as last night goes on in the same form."""
        dice, listed = self._dice, self._lastmods
        if trouble == "short-sitemap":
            listed = dict(list(listed.items())[: len(listed) // 20])
        self.sitemap(listed)
        if trouble == self.trouble:
            return
        self.trouble = trouble
        # The loss of a small part of a site cannot be told from its deletion.
        largest = max(SECTIONS, key=lambda s: sum(path.startswith(s) for path in self.pages))
        self._affected = dice.choice(["/", SECTIONS, largest])
        if trouble == "404":
            self._instead = Reply(status=404)
        elif trouble == "soft-404":
            self._instead = dice.choice(_SOFT_404S)
        elif trouble == "wall":
            self._affected = dice.choice(["/", SECTIONS, *SECTIONS])
            self.routes[_GATE] = wall = dice.choice(_WALLS)
            self._instead = dice.choice([wall, Reply(status=302, headers={"Location": _GATE})])
        elif trouble == "outage":
            self._affected = dice.choice([None, self._affected])
            self._instead = dice.choice(_OUTAGES)
        else:
            self._affected = ()

    def describe(self):
        if self._affected == ():
            return self.trouble or "sound"
        return f"{self.trouble} on {self._affected or 'every URL'}: {self._instead}"

    def _some(self, most):
        return self._dice.sample(sorted(self.pages)[1:], self._dice.randint(0, most))

    def _new_path(self):
        return f"{self._dice.choice(SECTIONS)}item-{len(self.versions)}"

    def _add(self):
        parts = (prose(self._dice.random(), words) for words in (3, 6, 30))
        self._put(self._new_path(), Version(*parts))

    def _put(self, path, version):
        self.pages[path] = version
        self.versions[path].add(version)
        self._lastmods[path] = datetime.fromtimestamp(int(self.now), UTC).isoformat()
        head = f'<meta name="description" content="{version.description}">'
        self.routes[path] = reply = served(version.title, version.text, head=head)
        reply.headers["ETag"] = tag_of(reply.body)

    def _delete(self, path):
        self._deleted[path] = self.pages.pop(path)
        del self._lastmods[path], self.routes[path]

    def _move(self, path):
        self._put(target := self._new_path(), self.pages.pop(path))
        del self._lastmods[path]
        self.redirect(path, target)
