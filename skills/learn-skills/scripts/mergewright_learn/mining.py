"""One pass over the evidence."""

from collections.abc import Sequence
from pathlib import Path

from mergewright_learn import candidates, gates, last_use, runs, transcripts
from mergewright_learn.places import Places


def mine(
    places: Places, named_transcripts: Sequence[Path] = (), named_runs: Sequence[str] = ()
) -> tuple[gates.Verdicts, transcripts.Reading]:
    """Read what is named, or else all of this project's runs and transcripts."""
    everything = not named_transcripts and not named_runs
    reading = transcripts.Reading()
    with candidates.editing(places) as store:
        if everything or named_runs:
            runs.mine(places, store, named_runs)
        if everything or named_transcripts:
            reading = transcripts.mine(places, store, list(named_transcripts))
        store.prune()
        verdicts = gates.judge(places, store)
    last_use.note(places, reading.skills_loaded)
    return verdicts, reading
