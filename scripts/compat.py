"""Hold this checkout to its promises against every release: .venv/bin/python scripts/compat.py

Each release is installed into an environment of its own. The shared check then compares the two programs' commands,
routes and libraries, and has the new one open what the old one stored, a team database included.
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

RELEASES = ["b5167e1"]
PROJECT = Path(__file__).resolve().parent.parent
CHECK = PROJECT.parent / "shared" / "tools" / "compat.py"

sys.path.append(str(PROJECT / "benchmarks"))
from postgres import Postgres  # noqa: E402


def install(release: str, folder: Path) -> Path:
    """Install a commit of this project, and give its `watchfloor` command."""
    archive = folder / "release.tar.gz"
    subprocess.run(["git", "-C", PROJECT, "archive", "--prefix=release/", "--output", archive, release], check=True)
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    pip = [programs / "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, f"watchfloor[team] @ {archive.as_uri()}"], check=True)
    return programs / "watchfloor"


def keeps_promises(release: str) -> bool:
    print(f"Against {release}:", flush=True)
    new = Path(sys.executable).with_name("watchfloor")
    with tempfile.TemporaryDirectory() as folder, Postgres() as database:
        old = install(release, Path(folder))
        check = [sys.executable, CHECK, "--old", old, "--new", new, "--team", database.url("postgres")]
        return subprocess.run(check).returncode == 0


if __name__ == "__main__":
    broken = [release for release in RELEASES if not keeps_promises(release)]
    sys.exit(1 if broken else 0)
