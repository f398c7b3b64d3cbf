"""How this skill writes: with secrets removed. Only the copies for `undo` are kept byte for byte."""

from pathlib import Path
from typing import Generic, TypeVar

from mergewright import codec, files, redact
from mergewright.errors import Blocked

T = TypeVar("T")


def write(path: Path, text: str) -> None:
    files.write(path, redact.redact(text))


class Document(Generic[T]):
    """A dataclass in a JSON file. Redacting is slow, so text that was read from it is not scanned again."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self.path = path
        self._kind = kind
        self._redacted: dict[str, str] = {}

    def read(self) -> T:
        """A missing file gives the fields' defaults."""
        data = files.load(self.path) or {}
        redact.map_strings(self._trust, data)
        try:
            return codec.decode(self._kind, data)
        except Blocked:
            raise Blocked(f"{self.path} is damaged. Move it away and try again.") from None

    def write(self, value: T) -> None:
        files.save(self.path, redact.map_strings(self.redacted, codec.encode(value)))

    def redacted(self, text: str) -> str:
        """The text as it would be stored."""
        if text not in self._redacted:
            clean = redact.redact(text)
            self._redacted[text] = clean
            self._redacted[clean] = clean
        return self._redacted[text]

    def _trust(self, text: str) -> str:
        self._redacted[text] = text
        return text
