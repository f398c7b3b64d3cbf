"""How far each transcript and each run has been read."""

from dataclasses import dataclass, field

from mergewright import codec
from mergewright.files import Json
from mergewright_learn.detect import Detector


@dataclass
class TranscriptCursor:
    offset: int = 0
    ending: int = 0  # a hash of the bytes before the offset, by which a rewritten file is known
    conversation: str = ""
    when: float = 0  # of the latest event that has a time
    calls: dict[str, str] = field(default_factory=dict)  # commands that await their results, by id
    detector: Detector = field(default_factory=Detector)
    unfinished: str = ""  # a procedure at the file's end, which may yet grow into another


@dataclass
class Cursors:
    """Each is keyed by a digest: of the transcript's path, or of the run's name."""

    transcripts: dict[str, TranscriptCursor] = field(default_factory=dict)
    runs: dict[str, list[int]] = field(default_factory=dict)  # a hash of each record that was read

    @classmethod
    def from_json(cls, stored: dict[str, Json]) -> "Cursors":
        """The file has both kinds in one table, and `{}` where no correction is pending."""
        cursors = cls()
        for key, cursor in stored.items():
            if "entries" in cursor:
                cursors.runs[key] = cursor["entries"]
            else:
                detector = cursor["detector"]
                detector["correction"] = detector["correction"] or None
                cursors.transcripts[key] = codec.decode(TranscriptCursor, cursor)
        return cursors

    def json(self) -> dict[str, Json]:
        stored: dict[str, Json] = codec.encode(self.transcripts)
        for cursor in stored.values():
            detector = cursor["detector"]
            detector["correction"] = detector["correction"] or {}
        return stored | {key: {"entries": entries} for key, entries in self.runs.items()}
