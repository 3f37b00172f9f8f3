"""Saying where the last conversation on a branch left off."""

from collections.abc import Iterator

from ..history.recaps import Recap, recap_tag
from ..index.corpus import Corpus
from ..index.reading import Scope
from ..memory.visibility import Filter
from ..text.items import Item
from ..text.quoting import defuse, one_line, quote
from .excerpts import both_ends

_RECAPS_READ = 10
_SUBJECT_CHARS = 90
_REPLY_TOKENS = 95


def recap_of(branch: str, history: Corpus, allowed: Filter) -> Iterator[Item]:
    """Yield the branch's recap, if it has one that may be given."""
    for hit in history.index.tagged(recap_tag(branch), _RECAPS_READ, Scope(before=allowed.current.until)):
        if allowed.visible_hit(history, hit):
            recap, source = Recap(**hit.document.data), history.source_of(hit)
            id = source.short_name(hit.id)
            told = (line for line in recap.reply.split("\n") if not allowed.tells_forgotten_fact(line, recap.time, id))
            reply = "\n".join(line.replace("**", "") for line in told if line.strip())
            lines = [f"Request: {one_line(recap.subject, _SUBJECT_CHARS)}"] if recap.subject else []
            lines.append(f"Last reply: {both_ends(reply, _REPLY_TOKENS, hit.language)}")
            lead = f"{hit.day}, where the last conversation on the branch `{one_line(branch, 100)}` left off:"
            text = f"{lead}\n{quote(defuse(chr(10).join(lines)))}"
            yield Item("recap", id, hit.day, text, 1.0, id, (id,), {"path": source.path(hit.id), "source": source.kind})
            return
