"""How a request to GitHub can fail."""

from mergewright.errors import Blocked


class GitHubError(Blocked):
    """GitHub said no."""

    @property
    def http_status(self) -> int | None:
        return self.data.get("http")

    @property
    def retry_after(self) -> float | None:
        """Seconds until a rate limit is lifted."""
        return self.data.get("retry_after")


class NotFound(GitHubError):
    """It does not exist, or this login may not see it."""


class Unavailable(GitHubError):
    """No usable answer. If this was a write, it may have landed."""
