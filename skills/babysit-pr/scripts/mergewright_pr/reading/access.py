"""Whose words may be acted on. Association is not access: a member may only be able to read."""

from functools import cached_property

from mergewright.github.project import Project
from mergewright_pr.github import permissions
from mergewright_pr.github.model import Author
from mergewright_pr.settings import Settings


class Access:
    def __init__(self, project: Project, number: int, settings: Settings) -> None:
        self._project, self._number = project, number
        self._named = {*map(_login, settings.trust), *settings.review_bot_logins}
        self._writers: dict[str, bool] = {}

    def trusts(self, author: Author) -> bool:
        if author.is_user or author.login.lower() in self._named:
            return True
        if author.is_bot:
            return False
        if author.login not in self._writers:
            self._writers[author.login] = self._can_write(author)
        return self._writers[author.login]

    def _can_write(self, author: Author) -> bool:
        answer = permissions.can_write(self._project, author.login)
        if answer is None:
            return author.is_owner or author.login in self._reviewers_who_can_write
        return answer

    @cached_property
    def _reviewers_who_can_write(self) -> set[str]:
        return permissions.reviewers_who_can_write(self._project, self._number)


def _login(name: str) -> str:
    """The config may say `@x`, and for a bot `x[bot]` or `app/x`."""
    name = name.lstrip("@").lower()
    if name.startswith("app/"):
        return name.removeprefix("app/") + "[bot]"
    return name
