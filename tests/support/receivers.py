"""Receivers of notices on loopback: an HTTP one, and a real SMTP server."""

import contextlib
import email
import email.policy
import json
import socket

from aiosmtpd.controller import Controller

from tests.support.server import Reply

SECRET = "s3cretT0ken"


class Inbox:
    """Takes the JSON that is posted to `site`. `url` is the Apprise URL that posts there."""

    def __init__(self, site):
        self.url = f"json://{site.authority}/{SECRET}"
        self.status = 200
        self._posts = []
        site.routes[f"/{SECRET}"] = site.routes[f"/hooks/{SECRET}"] = self._receive

    def _receive(self, handler):
        post = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        if self.status == 200:
            self._posts.append(post)
        return Reply(SECRET, status=self.status)

    def take(self):
        posts, self._posts = self._posts, []
        return posts

    def titles(self):
        """Of the new posts, each without the name of its site."""
        return [post["title"].partition(": ")[2] for post in self.take()]


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextlib.contextmanager
def mail_server():
    """The list of its messages, whose `url` is the Apprise URL that sends one."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    mailbox = Mailbox()
    mailbox.url = f"mailto://127.0.0.1:{port}?from=sitecomb@shop.test&to=buyer@shop.test"
    server = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost", ready_timeout=60)
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
