"""Whose words may be acted on. Association is not access: a member may only be able to read."""

from functools import cached_property
from urllib.parse import quote

from mergewright.github.api import PAGE
from mergewright.github.errors import GitHubError, Unavailable
from mergewright_pr import feedback
from mergewright_pr.case import Case
from mergewright_pr.feedback import Voice

_REVIEWERS = f"""query($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    reviews(first: 100, after: $after) {{
      {PAGE} nodes {{ author {{ __typename login }} authorCanPushToRepository }} }} }} }} }}"""


class Access:
    def __init__(self, case: Case) -> None:
        self.project, self.number = case.project, case.number
        self.named = case.settings.trust + feedback.review_bots(case.settings)
        self.known: dict[str, bool] = {}

    def trusts(self, voice: Voice) -> bool:
        if voice.mine or feedback.named(voice.author, self.named):
            return True
        if voice.author not in self.known:
            self.known[voice.author] = not voice.bot and self._can_write(voice)
        return self.known[voice.author]

    def _can_write(self, voice: Voice) -> bool:
        path = f"repos/{self.project}/collaborators/{quote(voice.author)}/permission"
        try:
            return self.project.api.get(path)["permission"] in ("admin", "maintain", "write")
        except Unavailable:
            raise
        except GitHubError:  # Only those who can write may ask; a review tells anyone.
            return voice.association == "OWNER" or voice.author in self._writing_reviewers

    @cached_property
    def _writing_reviewers(self) -> set[str]:
        path, names = "repository.pullRequest.reviews", self.project.names
        reviews = self.project.api.pages(_REVIEWERS, path, **names, number=self.number)
        return {feedback.author(review) for review in reviews if review["authorCanPushToRepository"]}
