"""Finding lessons in the events of one conversation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from zlib import crc32

from mergewright.redact import redact
from mergewright_learn import recovery, words
from mergewright_learn.events import Event, EventKind
from mergewright_learn.evidence import Example, Kind, Sighting
from mergewright_learn.recovery import OpenFailure
from mergewright_learn.shell import (
    BOOKKEEPING,
    Command,
    chores,
    commands,
    edited,
    edited_first,
    last_command,
    names,
)
from mergewright_learn.signature import signature, whole_words

_PATIENCE = 8  # commands after which a failure counts as given up
_HABIT = range(4, 12)  # a pass counts 2 and a failure 1; later runs add nothing new
_PROCEDURE = range(3, 9)
_OBVIOUS = names("test build install check format fmt run dev start sync ci vet pytest")
_CORRECTS = re.compile(
    r"(?i)^\W*(?:no|nope|stop|wait|wrong|actually|(?:please )?(?:don'?t|do not|never|always|use))\b"
    r"(?! (?:worries|worry|problem|mind|forget))"
    r"|\b(?:instead|rather than|(?:we|should|must|always|never|don'?t) (?:use|run))\b|, not\b"
)
_CONTRAST = re.compile(r"(?i)\b(?:no|nope|wrong|not|don'?t|never|use|instead|rather)\b")
_NEXT_STEP = re.compile(r"(?i)\b(?:also|too|then|now|next|first|before|after|again|forget)\b")
_ENDS_IN_NEGATION = re.compile(r"(?i)(?:not|n'?t|never|of|than|stop)\W+(?:\w+\W+)?$")
_PASTED = re.compile(r"(?m)^```(?s:.*?)(?:^```|\Z)|^>.*")
_SAVE = re.compile(
    r"(?i)(?:^|[.!?,:;—-] |\n|\b(?:please|(?:can|could|would|will) you|and|let's|now|so|ok|great|perfect) )"
    r"(?:(?:save|remember) (?:this|that)(?: (?:lesson|procedure|workflow|approach|fix|command|one))?"
    r"(?! *[:,] *[\w./~-]+\.\w+\W*$)"  # into a file
    r"(?= *(?:$|[.!?:,\n—-]|please|for (?:later|next|the future|future)|as a (?:skill|lesson)))"
    r"|remember that\b|(?:make|turn) (?:this|that|it) (?:into )?a skill|save (?:it|these steps) as a skill)"
)


@dataclass(frozen=True)
class PendingCorrection:
    """The user has objected to a command, and the right one has yet to run."""

    wrong: str
    note: str
    left: int  # how many more commands may turn out to be the right one
    at_once: bool  # the message opened with the objection, and nothing has happened since


@dataclass
class Detector:
    """It is stored between passes, so that the next goes on where this one stopped."""

    failures: list[OpenFailure] = field(default_factory=list)
    last: str = ""  # the latest command, however it ended
    correction: PendingCorrection | None = None
    streak: list[str] = field(default_factory=list)  # what has worked since the last interruption
    worked: list[str] = field(default_factory=list)  # the last three commands that worked
    habits: dict[str, int] = field(default_factory=dict)  # points, by a hash of the command

    def feed(self, event: Event) -> Iterator[Sighting]:
        """The output of a failure is its one telling line."""
        if event.kind is EventKind.SAID:
            yield from self._said(event.text)
        elif event.kind is EventKind.EDIT:
            yield from self._edited(event.text)
        elif event.kind is EventKind.OK:
            written = edited(event.text)
            first = edited_first(event.text) if written else []
            for path in first:
                yield from self._edited(path)
            yield from self._passed(event.text, event.folder)
            for path in sorted({*written} - {*first}):
                yield from self._edited(path)
        elif ran := commands(event.text):
            yield from self._interrupt()
            if event.kind is EventKind.FAILED and ran[-1].checked:
                yield from self._failed(ran, event.output, event.folder)
                yield from self._counted(ran[-1], passed=False)
            self.last = ran[-1].text

    def procedure(self) -> Sighting | None:
        """Distinct steps that ran in a row and include a check. Any few good commands are not one."""
        distinct = {step.topic: step for step in _parsed(self.streak)}.values()
        steps = [step for step in distinct if step.topic not in BOOKKEEPING]
        particular = [step for step in steps if not step.routine]
        checked = any(step.checks for step in steps)
        if len(steps) not in _PROCEDURE or len(particular) < 2 or not checked:
            return None
        topics = [step.topic for step in steps]
        title = f"Run in order: {', '.join(topics)}"
        texts = [step.text for step in steps]
        return Sighting(Example(Kind.PROCEDURE, topics[0], title, texts, verified=True), key=sorted(topics))

    def _interrupt(self) -> Iterator[Sighting]:
        if procedure := self.procedure():
            yield procedure
        self.streak = []

    def _edited(self, path: str) -> Iterator[Sighting]:
        yield from self._interrupt()
        if self.correction:
            self.correction = replace(self.correction, at_once=False)
        for failure in self.failures:
            failure.edits = [*dict.fromkeys([*failure.edits, path.removeprefix("./")])][-10:]

    def _said(self, text: str) -> Iterator[Sighting]:
        if asked := _asks_to_save(text):
            yield _request(text, asked, self.streak or self.worked)
        yield from self._interrupt()
        self.correction = None
        # What follows the first paragraph is mostly pasted output.
        note = whole_words(text.partition("\n\n")[0], 300)
        cue = _CORRECTS.search(note)
        if not cue:
            return
        if stated := _stated(note):
            yield stated
        elif self.last:
            self.correction = PendingCorrection(self.last, note, left=3, at_once=cue.start() == 0)

    def _failed(self, ran: tuple[Command, ...], error: str, folder: str) -> Iterator[Sighting]:
        command = next((each for each in ran if each.tool in error), ran[-1])
        # Failing again in the same way goes on the same attempt, with what was tried meanwhile.
        for failure in self.failures:
            if failure.topic != command.topic:
                continue
            if signature(failure.error) == signature(error):
                return
            wrong = last_command(failure.wrong)
            if wrong and recovery.got_further(failure, wrong, command, error):
                yield recovery.sighting(failure, wrong, command, verified=False)
        others = [each for each in self.failures[-4:] if each.topic != command.topic]
        self.failures = [*others, OpenFailure(command.topic, command.text, error, folder)]

    def _passed(self, line: str, folder: str) -> Iterator[Sighting]:
        done = chores(line) if self.failures else []
        for failure in self.failures:
            failure.between = [*failure.between, *done][:_PATIENCE]
        ran = commands(line)
        for command in ran:
            yield from self._succeeded(command, folder)
        if ran:
            yield from self._counted(ran[-1], passed=True)
            self.last = ran[-1].text

    def _succeeded(self, command: Command, folder: str) -> Iterator[Sighting]:
        if not command.checked:
            # It proves nothing itself, but may be why the next try passes, as in `pip install x | tail`.
            for failure in self.failures:
                failure.between = [*failure.between, command.text][:_PATIENCE]
            return
        corrected = self._corrected(command)
        if corrected:
            yield corrected
        for failure in list(self.failures):
            wrong = last_command(failure.wrong)
            if wrong and recovery.does_the_job_of(command, wrong):
                self.failures.remove(failure)
                if not corrected:
                    yield recovery.sighting(failure, wrong, recovery.with_cd(command, folder, failure))
            elif len(failure.between) < _PATIENCE:
                failure.between.append(command.text)
            else:
                self.failures.remove(failure)
        self.streak = [*self.streak[-2 * _PROCEDURE.stop :], command.text]
        self.worked = [*self.worked[-2:], command.text]

    def _counted(self, command: Command, passed: bool) -> Iterator[Sighting]:
        """A command is repeated once it has passed twice, or passes on its third run."""
        if command.checked and not command.routine and not _obvious(command):
            launched = command.text.partition(command.tool)[0] + command.topic
            # A check is the same habit whatever it is aimed at; anything else must be the same command.
            name = f"{crc32(ascii(launched if command.checks else command.text).encode()):x}"
            self.habits[name] = self.habits.get(name, 0) + (2 if passed else 1)
            if passed and self.habits[name] in _HABIT:
                yield _habit(command)

    def _corrected(self, right: Command) -> Sighting | None:
        pending = self.correction
        self.correction = None
        if not pending or not (wrong := last_command(pending.wrong)):
            return None
        if _answers(pending.note, wrong, right, pending.at_once):
            return _correction(wrong, right, pending.note, verified=True)
        if pending.left > 1:
            self.correction = replace(pending, left=pending.left - 1, at_once=False)
        return None


def _parsed(texts: list[str]) -> Iterator[Command]:
    return filter(None, map(last_command, texts))


def _obvious(command: Command) -> bool:
    """What anyone would type first (`cargo test`), or would not need again (`pip install x`)."""
    bare = command.shape <= {*command.topic.split(), "--fix"}
    installs = command.verb in ("install", "add") and command.operands > 0
    return installs or (bare and (command.verb in _OBVIOUS or not command.sub))


def _share_a_verb(one: Command, other: Command) -> bool:
    return one.tool == other.tool or one.verb == other.verb


def _answers(note: str, wrong: Command, right: Command, at_once: bool) -> bool:
    """Whether the second command is the first one put right, and not just the next thing to do."""
    changed = words.of(" ".join(wrong.shape ^ right.shape))
    named = bool(changed & words.of(note))
    if wrong.verb == right.verb:
        return named or bool(changed and at_once)
    return wrong.tool == right.tool and named and bool(_CONTRAST.search(note)) and not _NEXT_STEP.search(note)


def _correction(wrong: Command, right: Command, note: str, verified: bool) -> Sighting:
    added = sorted(redact(word) for word in right.shape - wrong.shape if word[0] not in "'\"")
    title = f"Use `{right.text}`, not `{wrong.text}`"
    example = Example(
        Kind.CORRECTION, right.topic, title, [right.text], wrong.text, note=note, verified=verified
    )
    return Sighting(example, key=[wrong.topic, right.topic, *added])


def _stated(note: str) -> Sighting | None:
    """A correction that quotes both commands, such as "use `a x`, not `b x`"."""
    parts = note.split("`")
    quoted = list(_parsed(parts[1::2]))
    if len(parts) != 5 or len(quoted) != 2 or not _share_a_verb(*quoted):
        return None
    first_is_wrong = bool(_ENDS_IN_NEGATION.search(parts[0]))
    second_is_wrong = bool(_ENDS_IN_NEGATION.search(parts[2]))
    if first_is_wrong == second_is_wrong:
        return None
    wrong, right = quoted if first_is_wrong else reversed(quoted)
    return _correction(wrong, right, note, verified=False)


def _habit(command: Command) -> Sighting:
    title = f"How {command.topic} is run here"
    launcher = command.text.partition(command.tool)[0]
    key = [command.topic, *sorted(words.of(launcher))]
    return Sighting(Example(Kind.REPEATED, command.topic, title, [command.text], verified=True), key)


def _asks_to_save(text: str) -> re.Match[str] | None:
    lower = text.lower()
    worth_a_search = any(word in lower for word in ("save", "remember", "skill"))
    return _SAVE.search(text) if worth_a_search and _SAVE.search(_PASTED.sub("", text)) else None


def _request(text: str, asked: re.Match[str], worked: list[str]) -> Sighting:
    # Redacted now, because a secret is not recognised once it is split into keywords.
    note = whole_words(redact(text[text.rfind("\n\n", 0, asked.start() + 1) + 1 :]), 600)
    said = words.of(note) - names("save remember skill make turn later next time future lesson works worked")
    # Words that carry the lesson need no commands; a bare "save this" means what has just worked.
    ran = [step for step in _parsed(worked) if len(said) < 4 or words.of(step.topic) & said]
    topic = ran[-1].topic if ran else " ".join(words.keywords(note, said))
    if len(said) >= 4:
        title = whole_words(note, 100)
        key = sorted(said)
    else:
        title = f"Asked to save: {topic}"
        key = [step.topic for step in ran]
    flaw = "" if ran or len(said) >= 2 else "nothing came before the request that could be saved"
    texts = list(dict.fromkeys(step.text for step in ran))
    example = Example(Kind.REQUEST, topic, title, texts, note=note, verified=bool(ran), flaw=flaw)
    return Sighting(example, key, source="user")
