"""Finds a project's registries, and talks to the shared one. A save never comes here."""

import contextlib
import http.client
import json
import netrc
import os
import urllib.error
import urllib.parse
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.errors import UserError
from probemark.features.registry.entry import LARGEST, BadRegistryEntry, RegistryEntry, entry_of
from probemark.features.registry.store import MOST_FOUND, Key, RegistryStore
from probemark.ledger.files import LOCAL, writing
from probemark.source.layout import read_disk
from probemark.source.setting_rules import RULES
from probemark.source.settings import load_settings

URL_VARIABLE = "PROBEMARK_REGISTRY"
TOKEN = "PROBEMARK_REGISTRY_TOKEN"
TIMEOUT_SECONDS = 5
LONGEST_ANSWER = (MOST_FOUND + 1) * LARGEST
NEEDS_TOKEN = f"Put its token in ~/.netrc as that machine's password, or set both {URL_VARIABLE} and {TOKEN}."


@dataclass(frozen=True)
class Remote:
    """A client of a shared registry."""

    url: str
    token: str | None

    def add(self, entry: RegistryEntry) -> None:
        if self._request("entries", entry.encode()).get("id") != entry.id:
            raise UserError(f"{self.url} did not acknowledge the push. Check that it is a probemark registry.")

    def find(self, key: Key, value: str, name: str = "") -> list[RegistryEntry]:
        """The well-formed entries whose address or interface is `value`, those called `name` first."""
        listed = self._request(f"{key}/{value}?{urllib.parse.urlencode({'name': name})}").get("entries")
        if not isinstance(listed, list):
            raise UserError(f"{self.url} sent no list of entries. Check that it is a probemark registry.")
        found = []
        for item in listed[:MOST_FOUND]:
            with contextlib.suppress(BadRegistryEntry):
                found.append(entry_of(item))
        return [entry for entry in found if getattr(entry, key) == value]

    def _request(self, route: str, body: bytes | None = None) -> dict[str, Any]:
        """The JSON object that the registry answers with: to a PUT if there is a `body`, else to a GET."""
        request = urllib.request.Request(f"{self.url.rstrip('/')}/v1/{route}", body, method="PUT" if body else "GET")
        request.add_header("Content-Type", "application/json")
        if self.token:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                answer = json.loads(response.read(LONGEST_ANSWER))
        except urllib.error.HTTPError as error:
            way_out = NEEDS_TOKEN if error.code == 401 else "Check that it is a probemark registry."
            raise UserError(f"The registry at {self.url} refused ({error.code} {error.reason}). {way_out}") from None
        except (OSError, http.client.HTTPException, ValueError, RecursionError) as error:
            cause = getattr(error, "reason", error)
            raise UserError(f"The registry at {self.url} gave no usable answer ({cause}). Is it running?") from None
        return answer if isinstance(answer, dict) else {}


def local_store(root: Path) -> RegistryStore:
    """The project's own registry, which may not exist yet."""
    return RegistryStore(root / LOCAL / "registry")


def create_local_store(root: Path) -> RegistryStore:
    with writing(root):  # It makes the folder, and tells git to ignore it.
        return local_store(root).create()


def remote_of(root: Path, folder: Path, given: str | None = None) -> Remote | None:
    """The shared registry that is `given`, or named in the environment or the project's settings, if any.

    The token in the environment goes only to a URL that the user named, never to one from a project's files.
    """
    users_url = given or os.environ.get(URL_VARIABLE) or os.environ.get("BISIM_REGISTRY")
    url = users_url or load_settings(folder, root).registry or _bisim_url(root)
    if not url:
        return None
    require_url(url)
    return Remote(url, (os.environ.get(TOKEN) if users_url else None) or _netrc_token(url))


def require_url(url: str) -> None:
    rule = RULES["registry"]
    if not rule.accepts(url):
        raise UserError(f"The registry is {url!r}, but must be {rule.wanted}.")


def _bisim_url(root: Path) -> str | None:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        return str(json.loads(read_disk(root / ".bisim/config.json") or b"")["registry"] or "")
    return None


def _netrc_token(url: str) -> str | None:
    """The password for the URL's host in `~/.netrc`. Never that of its `default` entry, which is for any host."""
    with contextlib.suppress(OSError, ValueError, netrc.NetrcParseError):
        found = netrc.netrc().hosts.get(urllib.parse.urlsplit(url).hostname or "")
        return found[2] if found and urllib.parse.urlsplit(url).hostname != "default" else None
    return None
