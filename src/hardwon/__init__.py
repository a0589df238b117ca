"""Never tell your agent twice.

    report = hardwon.distill(transcript_path, project=".")  # a typed result; prints nothing
    hardwon.enqueue(hook_payload)                           # from a hook: returns at once
    memory = hardwon.Memory.open()                          # everything that the command line can do

Hooks import this on every call, so each name is imported when it is first used.
"""

TYPE_CHECKING = False  # importing typing for this would take a good part of a hook's time
if TYPE_CHECKING:
    from hardwon.api.memory import Memory as Memory
    from hardwon.api.shortcuts import distill as distill
    from hardwon.hooks.queue import enqueue as enqueue
    from hardwon.model.errors import HardwonError as HardwonError
    from hardwon.model.errors import UsageError as UsageError
    from hardwon.model.finding import Finding as Finding
    from hardwon.toolbox.box import Toolbox as Toolbox
    from hardwon.toolbox.permission import ToolPolicy as ToolPolicy

_MODULES = {
    "Finding": "hardwon.model.finding",
    "HardwonError": "hardwon.model.errors",
    "Memory": "hardwon.api.memory",
    "ToolPolicy": "hardwon.toolbox.permission",
    "Toolbox": "hardwon.toolbox.box",
    "UsageError": "hardwon.model.errors",
    "distill": "hardwon.api.shortcuts",
    "enqueue": "hardwon.hooks.queue",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(_MODULES[name], fromlist=[name]), name)
