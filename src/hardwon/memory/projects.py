"""Which project a folder, or a session, belongs to. Clones and worktrees are one project."""

import re
from pathlib import Path

import msgspec

from hardwon import files, git
from hardwon.memory import config
from hardwon.model.errors import HardwonError
from hardwon.model.ids import digest
from hardwon.model.project import Project
from hardwon.policy.lifecycle import slug


class _Known(msgspec.Struct):
    id: str
    #: What the id would be now. It changes when a repository gets its first commit or a new remote.
    derived: str
    first_commit: str


def root_of(folder: Path) -> Path | None:
    """The checkout around a folder. A home folder under git is not a project that swallows all below it."""
    around = (folder, *(parent for parent in folder.parents if parent != Path.home()))
    try:
        return next((candidate for candidate in around if (candidate / ".git").exists()), None)
    except (OSError, ValueError):
        return None


class Projects:
    """The roots that this machine has seen, so that a removed worktree still resolves."""

    def __init__(self, memory: Path) -> None:
        self._file = memory / "local" / "roots.json"
        self._known = self._load()
        self._placed: dict[tuple[str | None, str | None], Project | None] = {}
        self._identified: dict[Path, Project] = {}

    @property
    def roots(self) -> list[Path]:
        return [Path(root) for root in self._known]

    def roots_of(self, project: str) -> list[Path]:
        return [Path(root) for root, known in self._known.items() if known.id == project]

    def identify(self, root: Path) -> Project:
        if root not in self._identified:
            self._identified[root] = Project(self._learn(root).id, root)
        return self._identified[root]

    def learn_worktrees(self, project: Project) -> None:
        for line in git.ask(project.root, "worktree", "list", "--porcelain").splitlines():
            if line.startswith("worktree "):
                self._known.setdefault(str(Path(line.removeprefix("worktree "))), self._known[str(project.root)])

    def place(self, cwd: str | None, remote: str | None = None) -> Project | None:
        """The project of a session that began in `cwd`, which may be gone or on another system."""
        if (cwd, remote) not in self._placed:
            self._placed[cwd, remote] = (self._by_folder(cwd) if cwd else None) or self._by_remote(remote)
        return self._placed[cwd, remote]

    def checkout(self, id: str, root: Path) -> Project:
        """The project at `root` or, if that is gone, at any of its roots that is not."""
        return Project(id, next((each for each in (root, *self.roots_of(id)) if each.is_dir()), root))

    def save(self) -> None:
        """Call it under the memory's lock."""
        stored = self._load()
        if (merged := stored | self._known) != stored:
            files.write(self._file, msgspec.json.encode(merged), private=True)

    def _load(self) -> dict[str, _Known]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, _Known])
        except (FileNotFoundError, ValueError):
            return {}

    def _learn(self, root: Path) -> _Known:
        settings = root / config.PROJECT_FILE
        named = config.read(settings).get("project.id") if settings.exists() else None
        derived = _id_of_name(named) if named else _id_of_remote(_remote(root))
        before = self._known.get(str(root))
        if before and before.derived == derived:
            return before
        first_commit = min(git.ask(root, "rev-list", "--max-parents=0", "HEAD").split(), default="")
        derived = derived or (f"commit-{first_commit[:12]}" if first_commit else _id_of(root.name, str(root)))
        # What was learned here stays with the repository when it gains a first commit or changes its remote.
        same = before if before and before.first_commit in ("", first_commit) else None
        sibling = same or next((known for known in self._known.values() if known.derived == derived), None)
        self._known[str(root)] = _Known(sibling.id if sibling and not named else derived, derived, first_commit)
        return self._known[str(root)]

    def _by_folder(self, cwd: str) -> Project | None:
        folder = Path(cwd)
        checkout = root_of(folder) if folder.is_absolute() else None
        inside = [root for root in self._known if _contains(root, cwd)]
        nearest = max(inside, key=len, default=None)
        if checkout and len(str(checkout)) >= len(nearest or ""):
            try:
                return self.identify(checkout.resolve())
            except HardwonError:
                return None  # another project's broken settings must not stop this one
        return self.checkout(self._known[nearest].id, Path(nearest)) if nearest else None

    def _by_remote(self, remote: str | None) -> Project | None:
        derived = _id_of_remote(remote or "")
        matches = (
            self.checkout(known.id, Path(root)) for root, known in self._known.items() if known.derived == derived
        )
        return next(matches, None)


def _remote(root: Path) -> str:
    if not (root / ".git").exists():
        return ""
    listed = git.ask(root, "config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = dict(line.partition(" ")[::2] for line in listed)
    return urls.get("remote.origin.url") or next(iter(urls.values()), "")


def _id_of_remote(url: str) -> str | None:
    """The same for HTTPS and SSH, with or without credentials, a port or `.git`."""
    place = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?", "", url.strip().replace("\\", "/"))
    place = re.sub(r":(?:\d+/)?/*", "/", place, count=1).rstrip("/").removesuffix(".git").lower()
    return _id_of(place.rpartition("/")[2], place) if place else None


def _id_of_name(name: str) -> str:
    return name if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name) else _id_of(name, name)


def _id_of(name: str, source: str) -> str:
    return f"{slug(name, fallback='project')}-{digest(source, length=8)}"


def _contains(root: str, cwd: str) -> bool:
    outer, inner = _comparable(root), _comparable(cwd)
    holds_everything = Path(root) in (Path.home(), *Path.home().parents)
    return inner == outer or (inner.startswith(outer) and not holds_everything)


def _comparable(path: str) -> str:
    path = path.replace("\\", "/").rstrip("/") + "/"
    return path.casefold() if path[1:2] == ":" else path
