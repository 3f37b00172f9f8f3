"""Exchanging the items of one kind. Each version names those before it, so no clock has to be right.

The state is stored before a version is sent and before an item is written, so a kill at any point loses nothing.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..errors import AmbientError, UnreadableError
from .folder import SharedFolder
from .kind import Content, Fate, Kind, View, fingerprint, is_present
from .state import Held, Known, SyncState
from .versions import Version, digest, lineage, new_version


class Exchange:
    def __init__(self, kind: Kind, shared: SharedFolder, state: SyncState) -> None:
        self._kind, self._shared, self._state = kind, shared, state
        self._known = state.items.setdefault(kind.name, {})
        self._files = {file.id: file for file in shared.files(kind.name) if file.version}
        self._versions = {id: file.version for id, file in self._files.items() if file.version}
        self._local: dict[str, Content | None] = {}
        self._bodies: dict[str, bytes] = {}
        self.received = 0
        self.conflicts = 0
        """How many versions have been put beside another."""

    def run(self) -> None:
        with self._kind.locked():
            self._local = self._kind.scan()
            bodies = [b"", *(content.body for content in self._local.values() if content), *self._kind.other_bodies()]
            self._bodies = {digest(body): body for body in bodies}
            self._note_changes()
            self._state.save()
            self._send()
            self._receive()
        self._state.save()
        erased = self._erased()
        self._shared.delete(self._kind.name, [f for f in self._shared.files(self._kind.name) if f.id in erased])

    def _note_changes(self) -> None:
        """Make a version of each item that the user has changed."""
        to_erase = self._state.to_erase.pop(self._kind.name, [])
        for item in self._known:
            self._recover(item, item in to_erase)
        present = [item for item, known in self._known.items() if is_present(known.held.fingerprint)]
        missing = [item for item in present if item not in self._local and item not in to_erase]
        for item in self._kind.lost(missing, len(present)):
            self._known[item] = self._known[item]._replace(held=Held())
        self._versions |= {head.id: head for known in self._known.values() for head in known.held.heads}
        heads, replaced = self._heads(), self._replaced()
        for item in sorted({*self._local, *self._known}):
            content, known = self._local.get(item, Content()), self._known.get(item, Known())
            if content is None:
                continue
            # If the folder lacks a version and we cannot supply it, a new one takes its place.
            lacking = (head for head in known.held.heads if head.id not in self._files and head.id not in replaced)
            if item in to_erase and known.held.heads:
                self._commit(item, content, known._replace(erased=sorted({*known.erased, *lineage(known.held.heads)})))
            elif content.fingerprint != known.held.fingerprint:
                if not self._take_same(item, content, heads.get(item, ())):
                    self._commit(item, content, known)
            elif any(head.content not in self._bodies for head in lacking):
                self._commit(item, content, known)

    def _recover(self, item: str, is_erased: bool) -> None:
        """After a kill, decide whether the version that was arriving had been written."""
        (held, arriving, erased), content = self._known[item], self._local.get(item, Content())
        if arriving and content is not None:
            if is_erased:
                held = held._replace(heads=[*held.heads, *arriving.heads])
            elif content.fingerprint == arriving.fingerprint != held.fingerprint:
                held = arriving
            self._known[item] = Known(held, None, erased)

    def _take_same(self, item: str, content: Content, heads: Sequence[Version]) -> bool:
        """If another machine has made the very same change, its version stands for ours."""
        known = self._known.get(item, Known())
        for head in heads:
            is_later = head.id not in lineage(known.held.heads) and lineage(known.held.heads) <= lineage([head])
            if is_later and fingerprint(head.content, head.is_forgotten) == content.fingerprint:
                self._known[item] = known._replace(held=Held([head], content.fingerprint))
                return True
        return False

    def _commit(self, item: str, content: Content, known: Known) -> None:
        when = max([content.time or time.time(), *(head.time + 0.001 for head in known.held.heads)])
        past = {"replaces": lineage(known.held.heads), "erases": known.erased}
        version = new_version(item, content.body, when, is_forgotten=content.is_forgotten, **past)
        self._versions[version.id] = version
        self._known[item] = known._replace(held=Held([version], content.fingerprint))

    def _send(self) -> None:
        erased = self._erased()
        for item, heads in self._heads().items():
            # Forgetting is no change to a memory, so an erasure that it did not know of reaches its text too.
            reached = _erased_of(heads, erased)
            if void := [head for head in heads if head.is_forgotten and not reached <= set(head.erases)]:
                ids, when = lineage(void), max(head.time for head in void)
                version = new_version(item, b"", when, replaces=ids, erases=ids | reached)
                self._versions[version.id] = version
        # The same holds for one that has been replaced since, if all that came before it is erased.
        erased = self._erased()
        for old in [version for version in self._versions.values() if version.is_forgotten and version.replaces]:
            if old.id not in erased and set(old.replaces) <= erased and not set(old.replaces) <= set(old.erases):
                version = new_version(old.item, b"", old.time, replaces=lineage([old]), erases=lineage([old]))
                self._versions[version.id] = version
        for heads in self._heads().values():
            for head in heads:
                if head.id not in self._files and head.content in self._bodies:
                    self._shared.write(self._kind.name, head, self._bodies[head.content])

    def _receive(self) -> None:
        heads, erased = self._heads(), self._erased()
        changes: dict[str, tuple[View, Content, list[str]]] = {}
        for item, view in self._views(heads).items():
            known = self._known.get(item, Known())
            erases = sorted({*known.erased, *_erased_of([*heads.get(item, ()), *known.held.heads], erased)})
            is_news = _ids(view.heads) != _ids(known.held.heads) or erases != list(known.erased)
            if is_news and self._local.get(item, Content()) is not None:
                try:
                    changes[item] = view, view.content(), erases
                except UnreadableError as reason:
                    self._refuse(view, reason)
                    continue
                self._known[item] = known._replace(arriving=Held(view.heads, changes[item][1].fingerprint))
        self._state.save()
        for item, (view, content, erases) in changes.items():
            known = self._known[item]._replace(arriving=None)
            try:
                self._apply(item, view, content, _fate(known, view, erased), is_erased=erases != list(known.erased))
                self._known[item] = Known(Held(view.heads, content.fingerprint), None, erases)
            except AmbientError as reason:
                self._refuse(view, reason)
                self._known[item] = known
        # An item may read back a little differently from what was written, which is no change by the user.
        after = self._kind.scan() if changes else {}
        for item, (view, _, _) in changes.items():
            known, found = self._known[item], after.get(item, Content())
            if found is not None and known.held.heads == view.heads:
                self._known[item] = known._replace(held=Held(view.heads, found.fingerprint))

    def _apply(self, item: str, view: View, content: Content, old: Fate, *, is_erased: bool) -> None:
        local = self._local.get(item) or Content()
        is_changed = local.fingerprint != content.fingerprint
        is_erased = is_erased or old == "erased"
        if is_erased:
            self._kind.erase(item)
        if is_changed or is_erased:
            self._kind.apply(item, content, old)
        self.received += is_changed
        self.conflicts += is_changed and any(head.item != item for head in view.heads)

    def _views(self, heads: dict[str, list[Version]]) -> dict[str, View]:
        """In the order of writing: a version is put beside another before it gives way, and removals come last."""
        beside: dict[str, View] = {}
        own: dict[str, View] = {}
        unclear: set[str] = set()
        for item, versions in heads.items():
            try:
                views = self._kind.views(item, versions, self._read)
            except UnreadableError as reason:
                self._refuse(View(versions), reason)
                unclear.add(item)
                continue
            own[item] = views.pop(item)
            beside |= {other: view for other, view in views.items() if other not in heads}
        gone = {
            item: View()
            for item, known in self._known.items()
            if item not in heads and item not in beside and not any(h.item in unclear for h in known.held.heads)
        }
        return beside | own | gone

    def _read(self, version: Version) -> bytes:
        if version.content in self._bodies:
            return self._bodies[version.content]
        if version.id not in self._files:
            raise UnreadableError("is missing from the folder")
        return self._shared.read(self._kind.name, self._files[version.id])

    def _refuse(self, view: View, reason: Exception) -> None:
        for head in view.heads:
            self._shared.refuse(self._kind.name, head, str(reason))

    def _heads(self) -> dict[str, list[Version]]:
        """By item, the versions that no other replaces, oldest first."""
        heads, replaced = defaultdict(list), self._replaced()
        for version in sorted(self._versions.values(), key=lambda version: (version.time, version.id)):
            if version.id not in replaced:
                heads[version.item].append(version)
        return dict(heads)

    def _replaced(self) -> set[str]:
        return {id for version in self._versions.values() for id in (*version.replaces, *version.erases)}

    def _erased(self) -> set[str]:
        return {id for version in self._versions.values() for id in version.erases}


def _ids(versions: Sequence[Version]) -> set[str]:
    return {version.id for version in versions}


def _erased_of(versions: Sequence[Version], erased: set[str]) -> set[str]:
    """What is erased of their past. It may have been erased as the past of a conflict's other version."""
    return (lineage(versions) & erased) | {id for version in versions for id in version.erases}


def _fate(known: Known, view: View, erased: Collection[str]) -> Fate:
    """Only the versions whose text the item holds count."""
    old = {head.id for head in known.held.heads if known.held.fingerprint.startswith(head.content)}
    old = old or _ids(known.held.heads)
    if any(id in erased for id in old):
        return "erased"
    return "replaced" if old & lineage(view.heads) else "moved"
