"""An environment and a workspace, resolved into a project: its settings, its switches and its folders."""

from .environment import Environment
from .project import Project, open_project
from .schema import HOSTS, Settings
from .workspace import find_workspace

__all__ = ["HOSTS", "Environment", "Project", "Settings", "find_workspace", "open_project"]
