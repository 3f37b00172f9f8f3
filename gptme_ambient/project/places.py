"""Telling whose a conversation is: by the project in which its hook ran, or else by the folder in which it began."""

import os
from pathlib import Path

from .checkout import has_git, upwards
from .project import Project
from .recognition import checkout_around, recognise
from .registry import Place, read_places, read_registrations
from .workspace import workspace_around


class Ownership:
    """Use one instance for each survey of a host's transcripts, since it looks at each folder once."""

    def __init__(self, project: Project, host: str) -> None:
        self._project, self._name = project, project.data_folder.name
        with project.database() as database:
            self._registrations, self._places = read_registrations(database), read_places(database)
            claims = database.rows("SELECT name, project, transcript FROM claims WHERE host = ?", host)
        for path in project.identity.present_folders():
            self._places.setdefault(path, Place(self._name, 0.0, not project.identity.checkout.git_folder))
        self.claimed = {name: transcript for name, claimant, transcript in claims if claimant == self._name}
        """This maps the name of each transcript that this project has claimed to its path, if that is known."""
        self.claimed_elsewhere = {name for name, _, _ in claims} - self.claimed.keys()
        self._by_folder: dict[str, Place | None] = {}

    def owns(self, folder: str, when: float) -> bool:
        """Whether a conversation that began in a folder, at `when` seconds since 1970, was this project's."""
        if folder not in self._by_folder:
            is_path = os.path.isabs(folder) and "\0" not in folder
            self._by_folder[folder] = self._place_around(Path(os.path.realpath(folder))) if is_path else None
        place = self._by_folder[folder]
        return place is not None and place.project == self._name and when >= place.since

    def _place_around(self, folder: Path) -> Place | None:
        """Find the nearest checkout that holds a folder, or that did when we last saw it."""
        environment = self._project.environment
        checkout = checkout_around(workspace_around(folder, environment), environment)
        for path in upwards(folder, environment.home):
            place = self._places.get(str(path))
            if has_git(path):
                name = recognise(checkout, environment, self._registrations).name
                # If another project was last seen here, there is no telling when this one came.
                return Place(name, 0.0, False) if not place else place if place.project == name else None
            # Unlike a repository, a plain folder holds only the subfolders that have it as their workspace.
            if place and (not place.is_plain or path == checkout.folder):
                return place
        return None


def claim(project: Project, host: str, name: str, transcript: str = "") -> None:
    """Note that this project's hook ran in a conversation, which it takes from any other project.

    The transcript's path lets a survey find it outside the project's folders.
    """
    with project.database(write=True) as database:
        database.run("DELETE FROM claims WHERE host = ? AND name = ?", host, name)
        database.insert("claims", host, name, project.data_folder.name, transcript)
