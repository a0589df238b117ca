"""When capture was paused on this machine. The hosts keep their transcripts of those times, and encode spares them."""

from datetime import UTC, datetime
from pathlib import Path

from hardwon import files
from hardwon.home import pause_file
from hardwon.model.timeline import Timeline


class Pauses:
    """The one that lasts is the pause file. Each that has ended is a file named by its start and its end."""

    def __init__(self, memory: Path) -> None:
        self._current = Path(pause_file(str(memory)))
        self.folder = self._current.with_name("pauses")

    def begin(self) -> None:
        if not self._current.exists():
            files.write(self._current, b"", private=True)

    def end(self) -> None:
        if self._current.exists():
            files.make_folder(self.folder, private=True)
            self._current.replace(self.folder / f"{self._current.stat().st_mtime}-{datetime.now(UTC).timestamp()}")

    def spare(self, timeline: Timeline, transcript: Path) -> Timeline:
        """Without what happened in a pause. An event with no time goes by when the transcript was last written."""
        if not (spans := self._spans()):
            return timeline
        written = transcript.stat().st_mtime
        timed = ((event, event.time.timestamp() if event.time else written) for event in timeline.events)
        kept = [event for event, time in timed if not any(start <= time <= end for start, end in spans)]
        return Timeline(timeline.session, kept)

    def _spans(self) -> list[tuple[float, float]]:
        names = (file.name.partition("-") for file in self.folder.glob("[0-9]*-[0-9]*"))
        lasting = [(self._current.stat().st_mtime, float("inf"))] if self._current.exists() else []
        return [*((float(start), float(end)) for start, _, end in names), *lasting]
