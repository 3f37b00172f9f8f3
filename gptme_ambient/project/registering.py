"""Making sure that the database knows a project as it is now."""

import os
from contextlib import suppress

from ..errors import AmbientError, describe
from ..store.files import write_versioned
from .folders import MARKER, MARKER_VERSION
from .project import Project


def register(project: Project) -> None:
    """Store who and where the project is, unless that is known. Call it before using the project's folders.

    If nothing can be stored, the project keeps the folders that it has, and `problems` says why.
    """
    if project.only_looks:
        return
    if not project.identity.is_registered():
        from .reconciling import store_identity  # Most hooks find nothing changed, and must start quickly.

        try:
            with project.database(write=True) as database:
                store_identity(project, database)
        except (AmbientError, OSError) as error:
            project.identity.failure = describe(error)
            return
    elif os.path.exists(project.cache_folder / MARKER):
        return
    checkout = project.identity.checkout
    with suppress(OSError):
        marker = {"workspace": str(project.workspace), "id": checkout.id, "origin": checkout.origin}
        write_versioned(project.cache_folder / MARKER, MARKER_VERSION, marker, durable=False)
