"""Findings and recaps, as the model reads them."""

from __future__ import annotations

from collections.abc import Sequence

from ...history.findings import Finding
from ...history.recaps import Recap
from ...index.corpus import Corpus
from ...index.reading import Hit
from ...text.echo import FINDINGS_HEADING
from ...text.quoting import defuse, one_line, quote
from ..block import Excerpt
from ..excerpts import both_ends

_SUBJECT_CHARS = 50
_RECAP_SUBJECT_CHARS = 90
_RECAP_TOKENS = 95
_LEAD_CHARS = 90
_SPEAKERS = {"reply": "the agent", "answer": "the user answered", "objection": "the user refused a step"}


def finding_excerpt(corpus: Corpus, hit: Hit, finding: Finding) -> Excerpt:
    """Its `heading` says who spoke, and on what."""
    subject, lead = one_line(finding.subject, _SUBJECT_CHARS), one_line(finding.lead, _LEAD_CHARS)
    speaker = _SPEAKERS.get(finding.kind, "the user")
    is_request = not subject or finding.text.startswith(subject.rstrip("…"))
    if finding.kind == "objection" and lead:
        lead = f"Refused `{lead}`"
    text = one_line(finding.text, 400)
    text = f"{lead}{' ' if lead.endswith('?') else ': '}{text}" if lead else text
    return _excerpt(corpus, hit, finding.id, text, speaker if is_request else f"{speaker}, on “{subject}”")


def recap_excerpt(corpus: Corpus, hit: Hit, recap: Recap, reply: str) -> Excerpt:
    """`reply` is what may be quoted of the recap's."""
    lines = [f"Request: {one_line(recap.subject, _RECAP_SUBJECT_CHARS)}"] if recap.subject else []
    plain = "\n".join(line for line in reply.replace("**", "").split("\n") if line.strip())
    lines.append(f"Last reply: {both_ends(plain, _RECAP_TOKENS, hit.language)}")
    heading = f"where the last conversation on the branch `{one_line(recap.branch, 100)}` left off"
    return _excerpt(corpus, hit, "", defuse("\n".join(lines)), heading)


def _excerpt(corpus: Corpus, hit: Hit, part: str, text: str, heading: str) -> Excerpt:
    source = corpus.source_of(hit)
    id = f"{source.short_name(hit.id)}:{part}" if part else source.short_name(hit.id)
    title = one_line(hit.document.title, 200) or heading
    return Excerpt(source.path(hit.id), title, source.kind, hit.day, 0.0, text, heading=heading, id=id)


def render_findings(excerpts: Sequence[Excerpt]) -> str:
    parts = (f"{e.date}, {e.heading}:\n{quote(e.excerpt)}\nMore: `gptme-ambient show {e.id}`" for e in excerpts)
    return "\n\n".join([FINDINGS_HEADING, *parts]) if excerpts else ""
