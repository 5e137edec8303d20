"""A registry as far away as a real one: 30 ms a request, 60 more to connect, one 100 Mbit/s link.

Release counts are log-normal (median 60, at most 3,500), which makes packuments of 6 KB to 8 MB.
Half the packages are locked below their latest release, and a tenth of those have an advisory.
"""

import base64
import gzip
import hashlib
import json
import math
import threading
import time
from datetime import UTC, datetime, timedelta
from statistics import NormalDist
from urllib.parse import unquote

from scripts.benchmarks.history import WORDS
from tests.support.registry import audit_question, library_files, pack
from tests.support.server import Reply, Server

LATENCY, BYTES_PER_SECOND, PIECE = 0.030, 100e6 / 8, 32 * 1024
_INSTALLERS_NEED = ("name", "version", "devDependencies", "engines", "dist")


def _release_counts(rng, total):
    spread = NormalDist(math.log(60), 1.55)
    counts = [math.exp(spread.inv_cdf((n + 0.5) / total)) for n in range(total)]
    return [max(3, min(3500, round(count))) for count in rng.sample(counts, total)]


def _versions(rng, count):
    numbers, found = [rng.randrange(2), 1, 0], []
    for index in range(count):
        text = ".".join(map(str, numbers))
        if 0 < index < count - 1 and rng.random() < (0.75 if count > 600 else 0.08):
            found.append(f"{text}-dev.{index}")
            continue
        found.append(text)
        (step,) = rng.choices(range(3), weights=(4, 26, 70))
        numbers = [*numbers[:step], numbers[step] + 1, 0, 0][:3]
    return found


def _digest(data):
    return base64.b64encode(data).decode()


class SlowRegistry(Server):
    def __init__(self):
        super().__init__()
        self.locked = {}
        self.is_slow = False
        self.bytes_sent = 0
        self._advisories = {}
        self._replies = {}
        self._thread = threading.local()  # The server has a thread per connection.
        self._link, self._link_free_at = threading.Lock(), 0

    def fill(self, rng, total):
        counts = _release_counts(rng, total)
        # Every other package by size is behind, so that the seed does not decide the bytes.
        behind = set(sorted(range(total), key=counts.__getitem__)[rng.randrange(2) :: 2])
        for number, count in enumerate(counts):
            name = f"{'@team/' * (number % 3 == 0)}pkg-{number}"
            self._publish(rng, name, _versions(rng, count), number in behind)

    def _publish(self, rng, name, versions, is_behind):
        stable = [version for version in versions if "-" not in version]
        locked = self.locked[name] = rng.choice(stable[-25:-1]) if is_behind else stable[-1]
        if is_behind and rng.random() < 0.1:
            advisory = {
                "id": len(self._advisories) + 1,
                "url": f"https://example.invalid/advisories/{len(self._advisories) + 1}",
                "title": " ".join(rng.choices(WORDS, k=6)),
                "severity": "high",
                "vulnerable_versions": f"<={locked}",
            }
            self._advisories[name] = [advisory]
        tarball, folder = pack(library_files(name, locked)), f"/{name}/-/{name.split('/')[-1]}"
        people = [
            {"name": f"u{n}", "email": f"u{n}@example.invalid"} for n in range(rng.randint(1, 8))
        ]
        tools = ("-".join(rng.sample(WORDS, 2)) for _ in range(rng.randint(4, 34)))
        common = {
            "name": name,
            "description": " ".join(rng.choices(WORDS, k=12)),
            "maintainers": people,
            "repository": {"type": "git", "url": f"git+https://example.invalid/{name}.git"},
            "scripts": {word: " ".join(rng.choices(WORDS, k=6)) for word in rng.sample(WORDS, 8)},
            "devDependencies": {
                tool: f"^{rng.randrange(9)}.{rng.randrange(20)}.0" for tool in tools
            },
            "engines": {"node": ">=18"},
        }
        manifests, dates = {}, {}
        for age, version in reversed(list(enumerate(reversed(versions)))):
            content = tarball if version == locked else rng.randbytes(8)
            dist = {
                "tarball": f"{self.url[:-1]}{folder}-{version}.tgz",
                "shasum": hashlib.sha1(content).hexdigest(),
                "integrity": f"sha512-{_digest(hashlib.sha512(content).digest())}",
                "unpackedSize": rng.randrange(10**7),
                "signatures": [{"keyid": "k" * 50, "sig": _digest(rng.randbytes(71))}],
            }
            own = {"version": version, "gitHead": rng.randbytes(20).hex(), "dist": dist}
            manifests[version] = common | own
            date = datetime.now(UTC) - timedelta(days=30 + age * min(45, 2900 / len(versions)))
            dates[version] = f"{date:%Y-%m-%dT%H:%M:%S}.000Z"
        head = {"name": name, "dist-tags": {"latest": stable[-1]}, "modified": dates[stable[-1]]}
        short = {v: {key: m[key] for key in _INSTALLERS_NEED} for v, m in manifests.items()}
        readme = " ".join(rng.choices(WORDS, k=rng.randrange(100, 1500)))
        self._serve(f"/{name}", head | {"versions": manifests, "time": dates, "readme": readme})
        self._serve(f"/{name} abbreviated", head | {"versions": short})
        self._serve(f"/{name}/latest", manifests[stable[-1]])
        self._replies[f"{folder}-{locked}.tgz"] = (tarball, {})

    def _serve(self, key, document):
        body = gzip.compress(json.dumps(document, separators=(",", ":")).encode(), 4)
        headers = {"Content-Encoding": "gzip", "Cache-Control": "public, max-age=300"}
        self._replies[key] = (body, headers | {"ETag": f'"{hashlib.sha1(body).hexdigest()}"'})

    def answer(self, request):
        path = unquote(request.path)
        form = " abbreviated" * ("install-v1" in request.headers.get("Accept", ""))
        body, headers = self._replies.get(path + form) or self._replies.get(path) or (None, {})
        if self.is_slow:
            time.sleep(LATENCY * getattr(self._thread, "round_trips", 3))
            self._thread.round_trips = 1
        if request.method == "POST":
            asked = audit_question(request)
            return Reply(200, {n: found for n, found in self._advisories.items() if n in asked})
        if body is None:
            return Reply(404, {"error": "not found"})
        if headers and request.headers["If-None-Match"] == headers["ETag"]:
            return Reply(304, b"", headers)
        return Reply(200, body, headers)

    def send(self, socket, data):
        for start in range(0, len(data), PIECE):
            piece = data[start : start + PIECE]
            with self._link:
                self.bytes_sent += len(piece)
                begins = max(self._link_free_at, time.monotonic())
                ends = self._link_free_at = begins + len(piece) / BYTES_PER_SECOND * self.is_slow
            time.sleep(max(ends - time.monotonic() - 0.002, 0))  # 2 ms allow for oversleeping.
            socket.write(piece)
