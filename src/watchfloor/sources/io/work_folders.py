"""The folder in which an agent works. A worktree's `.git` is the one file there that is ever opened."""

import os
from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern
from watchfloor.sources.io.lines import small_file

# gitdir: /src/shop/.git/worktrees/fix. A bare repository may be `shop/.bare` or `shop.git`.
_LINK = lazy_pattern(r"gitdir: (?P<checkout>.+?)(?:/\.[^/]+|\.git)/worktrees/[^/]+/?")
_MAX_LINK_BYTES = 4096


def is_local_folder(folder: str | None) -> bool:
    """Whether the folder that a record names exists on this machine."""
    # Windows would connect to the host in `\\host\share`.
    if not folder or folder.replace("\\", "/").startswith("//"):
        return False
    return os.path.isabs(folder) and os.path.isdir(folder)


@lru_cache(maxsize=1024)  # It is asked for every card at every look, and a worktree keeps its project.
def project_of_worktree(folder: str) -> str | None:
    """The name of the main checkout's folder. None if this is no worktree, or is not on this machine."""
    link = os.path.join(folder, ".git")
    if not is_local_folder(folder) or not os.path.isfile(link):
        return None
    text = small_file(link)[:_MAX_LINK_BYTES].decode("utf-8-sig", "replace")
    found = _LINK.fullmatch(text.strip().replace("\\", "/"))
    if found is None:
        return None
    # With `worktree.useRelativePaths`, git writes `gitdir: ../shop/.git/worktrees/fix`.
    checkout = os.path.normpath(os.path.join(folder, found["checkout"]))
    return os.path.basename(checkout) or None
