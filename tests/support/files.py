"""Looking at what a run left on disk."""


def snapshot(*folders, local=False):
    """Every file's content, without git's own and, unless asked, without the memory's `local/`."""
    return {
        path: path.read_bytes()
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and ".git" not in path.parts and (local or path.relative_to(folder).parts[0] != "local")
    }


def rule_files(folder):
    return sorted(folder.glob(".claude/rules/hardwon/**/*.md"))


def everything_in(*folders):
    return b"\n".join(snapshot(*folders, local=True).values())
