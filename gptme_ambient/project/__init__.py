"""Which project a folder belongs to, and where its data and its cache are kept."""

from .project import Project, open_project
from .workspace import find_workspace

__all__ = ["Project", "find_workspace", "open_project"]
