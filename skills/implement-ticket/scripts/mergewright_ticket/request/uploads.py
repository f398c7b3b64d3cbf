"""Copies of a request's pictures and files, for agents to look at."""

import mimetypes
import re
from dataclasses import replace
from pathlib import Path

from mergewright import files
from mergewright.errors import Blocked
from mergewright.steps.run import Run
from mergewright.text import clip, digest, one_line
from mergewright_ticket.request import markup
from mergewright_ticket.request.model import Request, Upload
from mergewright_ticket.trackers import Tracker
from mergewright_ticket.trackers.model import MAX_UPLOAD_BYTES, Download

MAX_UPLOADS = 20


def folder(run: Run) -> Path:
    return run.store.folder / "uploads"


def fetched(run: Run, tracker: Tracker, request: Request) -> Request:
    """The request with a copy of each upload, or the reason why there is none."""
    links: dict[str, None] = {}
    for text in request.binding_texts:
        links |= dict.fromkeys(markup.pictures(text))
        links |= dict.fromkeys(filter(tracker.hosts, markup.urls(text)))
    named = list(links)
    uploads = [_fetch(run, tracker, link) for link in named[:MAX_UPLOADS]]
    if len(named) > MAX_UPLOADS:
        more = f"{len(named) - MAX_UPLOADS} more files"
        uploads.append(Upload(more, problem=f"only the first {MAX_UPLOADS} are fetched"))
    return replace(request, uploads=uploads)


def _fetch(run: Run, tracker: Tracker, link: str) -> Upload:
    try:
        download = _download(tracker, link)
    except Blocked as error:
        return Upload(clip(link, 300), problem=clip(one_line(str(error)), 300))
    name = digest(link) + _suffix(link, download)
    files.write(folder(run) / name, download.content)
    return Upload(link, name)


def _download(tracker: Tracker, link: str) -> Download:
    if not tracker.hosts(link):
        raise Blocked("we fetch only from the ticket's own tracker or repository")
    download = tracker.download(link)
    if len(download.content) > MAX_UPLOAD_BYTES:
        raise Blocked(f"it is larger than {MAX_UPLOAD_BYTES // 1_000_000} MB")
    if download.media_type.startswith("text/html"):
        raise Blocked("the tracker sent a web page in its place, as it does for a login without access")
    return download


def _suffix(link: str, download: Download) -> str:
    """An agent's tools know a picture by its name."""
    named = re.search(r"\.[A-Za-z0-9]{1,5}$", link)
    if named:
        return named[0].lower()
    return mimetypes.guess_extension(download.media_type.partition(";")[0]) or ""
