"""Where the texts that we give to agents are."""

from pathlib import Path

BRIEFS = Path(__file__).parents[2] / "references"
