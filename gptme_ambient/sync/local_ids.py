"""The id that a conversation has on this machine, where two machines have used one name for different ones."""

from __future__ import annotations

from functools import cached_property

from ..history.forgotten import Forgotten
from ..history.record_files import records_folder, summaries
from ..history.records import conversation_id
from ..hosts.registry import HOST_NAMES
from ..project import Project


class LocalIds:
    def __init__(self, project: Project) -> None:
        self._project = project

    def of(self, shared_id: str, wanted: str, forgotten: Forgotten) -> str:
        """Return a conversation's id here. A new one gets `wanted` if that is free, and otherwise its shared id."""
        known = {**self._of_records, **{mark.shared_id: id for id, mark in forgotten.items() if mark.shared_id}}
        if shared_id in known:
            return known[shared_id]
        is_taken = wanted in known.values() or wanted in forgotten or shared_id in forgotten
        return shared_id if is_taken or not shared_id.startswith(f"{wanted}-") else wanted

    def add(self, shared_id: str, id: str) -> None:
        self._of_records[shared_id] = id

    @cached_property
    def _of_records(self) -> dict[str, str]:
        """Map shared ids to local ids, for the records whose names are not unique by themselves."""
        return {
            conversation_id(summary.shared_key): conversation_id(key)
            for host in HOST_NAMES
            for key, summary in summaries(self._project, records_folder(self._project), host).items()
            if summary.shared_key not in ("", key)
        }
