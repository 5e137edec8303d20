"""Finds the registry that each package is published to, and asks it."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from relhyg.errors import FileError, RelhygError, UsageError
from relhyg.formats import jsonc, parsed
from relhyg.npm import managers, registry, settings, spec, versions
from relhyg.npm.npmrc import Layer
from relhyg.npm.packument import Packument
from relhyg.npm.routing import dialects
from relhyg.npm.routing.dialects.source import SettingsSource
from relhyg.npm.routing.routes import Registries, Route
from relhyg.release.checks.shipped import dist_tags
from relhyg.release.checks.shipped.facts import NotOnNpm, Publication, Unread
from relhyg.release.checks.shipped.subjects import CheckedVersion
from relhyg.repo.checkout import Checkout
from relhyg.system import files, http, parallel
from relhyg.system.http.client import Client

DEADLINE = 40  # seconds for one round of requests
SILENCE = 10
_NPM_RELEASE_TYPES = ("node", "expo", "node-librarian")

Answer = Publication | NotOnNpm | Unread


class _Destination(NamedTuple):
    """Where one version should have been published."""

    name: str
    version: str
    route: Route
    dist_tag: str
    own_registry: str | None
    is_public: bool


class Publications:
    """Asks the registries each time: a stored answer could be older than the publish."""

    def __init__(
        self, checkout: Checkout, registry_flag: str | None, allowed_hosts: Sequence[str]
    ) -> None:
        self._checkout = checkout
        self._flag = settings.flag_layer(registry_flag).values.get("registry")
        self._allowed_hosts = allowed_hosts
        self._sources: dict[managers.ManagedFolder, list[SettingsSource]] = {}
        self._clients: dict[http.Network, Client] = {}

    def of(self, subjects: Sequence[CheckedVersion]) -> list[Answer]:
        """Returns an answer for each subject, in their order."""
        places = [self._destination(subject) for subject in subjects]
        due = [place for place in places if isinstance(place, _Destination)]
        deadline = time.monotonic() + DEADLINE
        for network in {place.route.network for place in due} - self._clients.keys():
            self._clients[network] = Client(network, deadline, SILENCE)
        for client in self._clients.values():
            client.deadline = deadline
        results = dict(parallel.gather(self._ask, due, deadline))

        answers: list[Answer] = []
        for place in places:
            if not isinstance(place, _Destination):
                answers.append(place)
                continue
            result = results[place]
            if isinstance(result, RelhygError):
                answers.append(_unread(place, result))
            else:
                answers.append(result)
        return answers

    def _destination(self, subject: CheckedVersion) -> _Destination | NotOnNpm | Unread:
        try:
            manifest = self._manifest(subject)
            reason = _why_not_on_npm(subject, manifest)
            if reason:
                return NotOnNpm(reason)
            name = str(manifest["name"])
            if not spec.is_name(name):
                return Unread(f"{subject.package.file('package.json')} has an invalid name")
            publish_config = parsed.table(manifest, "publishConfig")
            route = self._route(subject, name, publish_config)
        except FileError as error:
            return Unread(str(error))
        if isinstance(route, UsageError):
            raise route
        if isinstance(route, RelhygError):
            return Unread(str(route))

        dist_tag = parsed.text_at(publish_config, "tag") or dist_tags.LATEST
        access = parsed.text_at(publish_config, "access")
        is_public = access == "public" or not spec.scope_of(name)
        # An address from anywhere else may hold a secret, so only this one is ever shown.
        written = {f"{value}".rstrip("/") + "/" for value in publish_config.values()}
        own_registry = route.address.url if route.address.url in written else None
        return _Destination(name, subject.version, route, dist_tag, own_registry, is_public)

    def _manifest(self, subject: CheckedVersion) -> dict[str, Any]:
        """A past release had the name and the settings of its own time."""
        path = subject.package.file("package.json")
        present = jsonc.read(self._checkout.root / path) or {}
        if subject.past_commit is None or present.get("private"):
            return present
        name = f"{subject.past_commit}:{path}"
        content = self._checkout.repository.read([name], files.SETTINGS_LIMIT).get(name)
        if content is None:
            return present
        return jsonc.parse(files.decode(content), f"{subject.tag}:{path}")

    def _route(
        self, subject: CheckedVersion, name: str, publish_config: dict[str, Any]
    ) -> Route | RelhygError:
        top = self._checkout.root
        project = managers.around(top / subject.package.path, top)
        scoped_key = f"{spec.scope_of(name)}:registry"
        values = {}
        for key in ("registry", scoped_key):
            url = parsed.text_at(publish_config, key)
            if url:
                values[key] = url
        # npm lets a scope's registry outrank the plain one of publishConfig. Yarn does not.
        if project.manager == "yarn" and "registry" in values:
            values[scoped_key] = values["registry"]

        layer = Layer(f"publishConfig in {subject.package.file('package.json')}", values)
        sources = [SettingsSource(layer, is_project=True), *self._settings_of(project)]
        if self._flag:
            sources.insert(0, SettingsSource(Layer("--registry", {scoped_key: self._flag})))
        machine = self._checkout.machine
        return Registries(sources, machine, self._flag, self._allowed_hosts).route(name)

    def _settings_of(self, project: managers.ManagedFolder) -> list[SettingsSource]:
        if project not in self._sources:
            self._sources[project] = dialects.read_folder(project, self._checkout.machine)
        return self._sources[project]

    def _ask(self, place: _Destination) -> Publication:
        address = place.route.address
        host = http.host_of(address.url)
        packument = self._fetch(place)
        publication = Publication(place.name, host, packument, place.dist_tag, place.own_registry)
        is_there = dist_tags.has_version(publication, place.version)
        if not is_there or dist_tags.complaint(publication, place.version):
            # A registry that refuses this kind of request has already given its answer.
            with contextlib.suppress(http.HttpError):
                uncached = self._fetch(place, past_caches=True)
                publication = publication._replace(packument=uncached or packument)

        if publication.packument is not None:
            return publication
        if place.route.withheld:
            raise RelhygError("the registry may be hiding it")
        is_anonymous = not any(address.credential)
        return publication._replace(may_be_hidden=is_anonymous and not place.is_public)

    def _fetch(self, place: _Destination, past_caches: bool = False) -> Packument | None:
        address = place.route.address
        url = address.of(place.name)
        headers = {"Accept": registry.ABBREVIATED}
        if past_caches:
            # The public registry's cache keeps an answer for five minutes, even after a publish.
            # This is how npm itself reads past it. It writes nothing.
            url += "?write=true"
            headers["Cache-Control"] = "no-cache"
        try:
            response = registry.get(self._clients[place.route.network], address, url, headers)
            packument = registry.decode(response, Packument, address)
            if not packument.versions:
                # The abbreviated answer may lack the dates that mark an unpublished package.
                # Its name still tells it from other JSON, such as a proxy's error.
                document = registry.decode(response, dict, address)
                if document.get("name") == place.name:
                    return None
            return registry.with_versions(packument, address)
        except http.Missing:
            return None


def _why_not_on_npm(subject: CheckedVersion, manifest: dict[str, Any]) -> str | None:
    if manifest.get("private"):
        return "it is private"
    if not parsed.text_at(manifest, "name"):
        return "it is not an npm package"
    if subject.package.options["release-type"] in _NPM_RELEASE_TYPES:
        return None
    # Another kind of project may keep a package.json for its tools. It is the released
    # package only if release-please has been told to keep its version in step.
    if versions.same(parsed.text_at(manifest, "version"), subject.version):
        return None
    return "it is not an npm package"


def _unread(place: _Destination, error: RelhygError) -> Unread:
    cause = str(error)
    if place.route.withheld:
        cause = f"{error.message}; {place.route.withheld}"
    return Unread(f"cannot look up {place.name}: {cause}")
