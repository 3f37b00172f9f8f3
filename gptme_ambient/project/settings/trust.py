"""The paths that a repository's own files may name."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...store.walk import NOTE_SUFFIXES, is_git_folder, is_within

_PRIVATE = (
    r"\.(git|bare|hg|svn|bzr|jj|ssh|gnupg|aws|azure|kube|docker|terraform|direnv|venv|env([.-].*)?"
    r"|.*(secret|credential|password|private|token).*|keys?|certs?)"
)
_MODEL_FILES = ("model.onnx", "tokenizer.json")


def objection(setting: str, path: Path, workspace: Path) -> str:
    """Why a repository may not give this path for a setting. Empty if it may."""
    path = Path(os.path.normpath(path))
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(workspace):
        return "leads outside the workspace"
    parts = real.relative_to(workspace).parts
    is_file = os.path.isfile(real) or real.suffix.lower() in NOTE_SUFFIXES
    if (
        not is_within(path, workspace)
        or (parts and parts[-1].startswith(".") and is_file)
        or any(re.fullmatch(_PRIVATE, part.casefold()) for part in parts if part.startswith("."))
        or any(is_git_folder(workspace.joinpath(*parts[:depth])) for depth in range(1, len(parts) + 1))
    ):
        return "leads to a hidden file or a private folder"
    if setting == "memory_dir" and not parts:
        return "is the workspace itself"
    if setting == "semantic_model" and not all(is_within(path / name, workspace) for name in _MODEL_FILES):
        return "holds a link that leads outside the workspace or to a hidden file"
    return ""
