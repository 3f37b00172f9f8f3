"""Syncing the items of one kind. Each version names those before it, so no clock has to be right.

The state is stored before a version is sent and before an item is written, so a kill at any point loses nothing.
"""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..errors import AmbientError, UnreadableError
from ..project import Project
from .folder import SharedFolder
from .kind import Content, Fate, Kind, View, fingerprint, is_present
from .state import Held, Known, SyncState, save_state
from .versions import FORMAT, Version, digest, lineage, new_version


class ItemSync:
    """Use one instance for each kind. The caller stores the state afterwards, once the items themselves are stored."""

    def __init__(self, project: Project, kind: Kind, shared: SharedFolder, state: SyncState) -> None:
        self._project, self._kind, self._shared, self._state = project, kind, shared, state
        self._known = state.items.setdefault(kind.name, {})
        self._files = shared.files(kind.name)
        self._in_folder = shared.read(self._files)
        self._local = kind.scan()
        self._versions = {id: version for id, (version, _) in self._in_folder.items() if not kind.postpones(version)}
        bodies = [b"", *(content.body for content in self._local.values() if content)]
        self._bodies = {digest(body): body for body in [*bodies, *(body for _, body in self._in_folder.values())]}
        self._received = 0
        self.conflicts = 0
        """How many versions have been put beside another."""

    def run(self, to_erase: Collection[str] = ()) -> int:
        """Return how many changes were received. `to_erase` are the items that the user has erased meanwhile."""
        self._note_changes(to_erase)
        save_state(self._project, self._state)
        self._erase_forgotten_copies()
        self._send()
        self._receive()
        erased = self._erased()
        self._shared.delete(file for file in self._files if file.id in erased)
        return self._received

    def _note_changes(self, to_erase: Collection[str]) -> None:
        """Make a version of each item that the user has changed."""
        for item in self._known:
            self._recover(item, item in to_erase)
            is_missing = is_present(self._known[item].held.fingerprint) and item not in self._local
            if is_missing and self._kind.restores_missing and not (item in to_erase or self._kind.is_moved(item)):
                self._known[item] = self._known[item]._replace(held=Held())
        self._versions |= {head.id: head for known in self._known.values() for head in known.held.heads}
        heads, replaced = self._heads(), self._replaced()
        for item in sorted({*self._local, *self._known}):
            content, known = self._local.get(item, Content()), self._known.get(item, Known())
            if content is None:
                continue
            if item in to_erase and known.held.heads:
                self._commit(item, content, known._replace(erased=sorted({*known.erased, *lineage(known.held.heads)})))
            elif content.fingerprint != known.held.fingerprint:
                if not self._take_same(item, content, heads.get(item, ())):
                    self._commit(item, content, known, is_moved=not content.body and self._kind.is_moved(item))
            elif any(head.id not in replaced and head.content not in self._bodies for head in known.held.heads):
                self._commit(item, content, known)  # The folder has lost a version that this machine cannot supply.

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

    def _commit(self, item: str, content: Content, known: Known, *, is_moved: bool = False) -> None:
        when = max([content.time or time.time(), *(head.time + 0.001 for head in known.held.heads)])
        past = {"replaces": lineage(known.held.heads), "erases": known.erased}
        version = new_version(item, content.body, when, is_forgotten=content.is_forgotten, is_moved=is_moved, **past)
        self._versions[version.id] = version
        self._known[item] = known._replace(held=Held([version], content.fingerprint))

    def _erase_forgotten_copies(self) -> None:
        """Forgetting is no change to a memory, so an erasure that it did not know of reaches its text too."""
        erased = self._erased()
        for item, heads in self._heads().items():
            reached = _erased_of(heads, erased)
            if void := [head for head in heads if head.is_forgotten and not reached <= set(head.erases)]:
                ids, when = lineage(void), max(head.time for head in void)
                version = new_version(item, b"", when, replaces=ids, erases=ids | reached)
                self._versions[version.id] = version
        # The same holds for one that has been replaced since.
        erased = self._erased()
        for old in [version for version in self._versions.values() if version.is_forgotten]:
            if old.id not in erased and not set(old.replaces) & erased <= set(old.erases):
                version = new_version(old.item, b"", old.time, replaces=lineage([old]), erases=lineage([old]))
                self._versions[version.id] = version

    def _send(self) -> None:
        for heads in self._heads().values():
            for head in heads:
                if head.id not in self._in_folder and head.content in self._bodies:
                    # Release 0.3.0 may still share the folder. It would take a move for a removal, and reads the rest.
                    self._shared.write(
                        self._kind.name, head, self._bodies[head.content], FORMAT if head.is_moved else 1
                    )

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
        if not changes:
            return
        save_state(self._project, self._state)
        for item, (view, content, erases) in changes.items():
            known = self._known[item]._replace(arriving=None)
            try:
                self._apply(item, view, content, _fate(known, view, erased), is_erased=erases != list(known.erased))
                self._known[item] = Known(Held(view.heads, content.fingerprint), None, erases)
            except AmbientError as reason:
                self._refuse(view, reason)
                self._known[item] = known
        self._kind.commit()
        # An item may read back a little differently from what was written, which is no change by the user.
        after = self._kind.scan()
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
        self._received += is_changed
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
        if version.content not in self._bodies:
            raise UnreadableError("is missing from the folder")
        return self._bodies[version.content]

    def _refuse(self, view: View, reason: Exception) -> None:
        for head in view.heads:
            self._shared.refuse(self._kind.name, head, reason)

    def _heads(self) -> dict[str, list[Version]]:
        """List for each item the versions that no other replaces, oldest first."""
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
    """Find the erased ancestors of some versions, also where the other side of a conflict erased them."""
    return (lineage(versions) & erased) | {id for version in versions for id in version.erases}


def _fate(known: Known, view: View, erased: Collection[str]) -> Fate:
    """Only the versions whose text the item holds count."""
    old = {head.id for head in known.held.heads if known.held.fingerprint.startswith(head.content)}
    old = old or _ids(known.held.heads)
    if any(id in erased for id in old):
        return "erased"
    return "replaced" if old & lineage(view.heads) else "renamed"
