"""A workspace resolved into one typed object: its settings, its switches and its folders."""

from .project import Project, find_workspace, main_checkout, open_project
from .schema import Settings

__all__ = ["Project", "Settings", "find_workspace", "main_checkout", "open_project"]
