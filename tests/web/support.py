import csv
import io
import json
from contextlib import contextmanager
from queue import Queue
from threading import Thread

import requests

from antnet.identify.identifier import Question
from antnet.web.server import Address, open_server
from tests.support import wait_for

VIEWS = ("head", "profile", "dorsal")
PATIENCE = 300  # seconds: only a hang takes so long, however busy the machine


class Client(requests.Session):
    def __init__(self, link, workspace=None):
        super().__init__()
        self.trust_env = False
        self.headers["Connection"] = "close"  # or the server may close an idle one as it is reused
        self.link, self.root, self.workspace = link, link.partition("?")[0], workspace

    def request(self, method, url, status=200, **options):
        reply = super().request(method, self.root + url, timeout=PATIENCE, **options)
        assert status in {None, reply.status_code}, reply.text
        return reply

    def identify(self, files, **options):
        parts = [("photos", each) for each in files]
        return self.post("api/identify", files=parts, **options).json()

    def drop(self, files, tables=None):
        """What the page does with (name, content) pairs."""
        files = dict(files)
        groups = self.post("api/groups", json={"names": [*files], "tables": tables or {}}).json()[
            "groups"
        ]
        return [
            self.post(
                "api/specimens",
                data={"group": json.dumps(group)},
                files=[("photos", ("photo", files[photo["name"]])) for photo in group["photos"]],
            ).json()
            for group in groups
        ]

    def specimens(self):
        """By code, once the model has seen them all."""

        def listed():
            return self.get("api/specimens").json()["specimens"]

        wait_for(lambda: all(specimen["record"] for specimen in listed()), PATIENCE)
        return {specimen["code"]: specimen for specimen in listed()}

    def place(self, specimens, place, status=204):
        ids = [specimen["id"] for specimen in specimens]
        self.put("api/places", json={"specimens": ids, **place}, status=status)

    def decide(self, specimen, genus=None, **options):
        body = {"edition": specimen["edition"], "genus": genus}
        return self.put(f"api/specimens/{specimen['id']}/decision", json=body, **options).json()


@contextmanager
def serving(model, workspace, question=None, geo=None, **address):
    """A real server, in a thread of its own."""
    opened, question = Queue(), question or Question()

    def run():
        try:
            with open_server(model, workspace, Address(**address), question, geo=geo) as it:
                opened.put(it)
                it.run()
        except Exception as error:
            opened.put(error)

    thread = Thread(target=run)
    thread.start()
    if isinstance(server := opened.get(), Exception):
        raise server
    try:
        with Client(server.link, workspace) as client:
            yield client
    finally:
        server.stop()
        thread.join()


def photos_of(sample, number, code=None, views=VIEWS):
    """The (name, content) pairs of one of the sample's 80 specimens."""
    turn, genus = divmod(number, 8)
    letter = "abcdefgh"[genus]
    stem = sample / f"Synthetic{letter.upper()}" / f"synthetic-{letter}{turn + 1:03d}"
    return [
        (
            f"{code or f'S{number}'}_{view}.jpg",
            stem.with_name(f"{stem.name}_{view}.jpg").read_bytes(),
        )
        for view in views
    ]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def write_files(folder, files):
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
