"""Invented runs, written as a line of steps."""

from datetime import UTC, datetime, timedelta
from itertools import count

from hardwon.model.timeline import Call, Event, Session, Timeline

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
_numbers = count()


def timeline(*calls, request=None, outcome=None, day=0):
    """A call is a shell command or a `Call`. A command that begins with `!` fails; `> words` are typed."""
    number = next(_numbers)
    events = []
    for at, call in enumerate([f"> {request or f'Do job {number}'}", *calls]):
        time = START + timedelta(days=day, seconds=number, milliseconds=at)
        if isinstance(call, str) and call.startswith("> "):
            events.append(Event(id=f"e{number}-{at}", kind="human", origin="typed", time=time, text=call[2:]))
        else:
            call = bash(call) if isinstance(call, str) else call
            events.append(Event(id=f"e{number}-{at}", kind="call", origin="observed", time=time, call=call))
    return Timeline(Session(id=f"run-{number}", host="timeline", outcome=outcome), events)


def bash(command):
    if command.startswith("!"):
        return Call(tool="Bash", command=command[1:], outcome="failed", exit_code=1, error="2 checks failed")
    return Call(tool="Bash", command=command, outcome="ok")


def tool(name, outcome="ok", **arguments):
    return Call(tool=name, arguments=arguments, outcome=outcome)


def edit(path="src/cart.py"):
    return Call(tool="Edit", path=path, outcome="ok")
