"""`explain`: how a prompt became terms, and what became of each candidate."""

from __future__ import annotations

import re
from typing import Any

from ..briefing.sources import preview
from ..index.terms import IDENTIFIER, terms_of
from ..recall.engine import Engine
from ..recall.history import History
from ..recall.query import checked_prompt, opening_text
from ..text.quoting import counted, one_line, table
from .call import Call, Result

_SHOWN_CANDIDATES = 10
_SHOWN_TERMS = 40


def run_explain(call: Call) -> Result:
    prompt, library = call.text(call.options.query), call.library()
    recalled, engine = preview(library, prompt), Engine(library)
    weights = {term: weight for query in recalled.queries for term, weight in query.weights.items()}
    terms: list[dict[str, Any]] = [
        {
            "term": term.removeprefix(IDENTIFIER),
            "notes": library.index.frequency(term),
            "weight": round(weight, 3),
        }
        for term, weight in sorted(weights.items(), key=lambda item: -item[1])
    ]
    words = dict.fromkeys(re.findall(r"\w+", checked_prompt(prompt).casefold()))
    dropped = [word for word in words if not terms_of(word) or not recalled.is_from_prompt]
    standing = History.load(call.project.data_folder).standing_lines(opening_text(prompt))
    candidates: list[dict[str, Any]] = [
        {
            "path": call.project.shown(engine.path_of(candidate)),
            "score": round(candidate.score, 3),
            "similarity": round(candidate.similarity, 3),
            "coverage": round(candidate.coverage, 3),
            "meaning": candidate.meaning,
            "boosted": candidate.is_boosted,
            "shown": candidate.is_shown,
            "reason": candidate.verdict,
        }
        for candidate in sorted(recalled.candidates, key=lambda c: (not c.is_shown, -c.score))
    ]
    fields = {
        "origin": recalled.origin,
        "terms": terms,
        "dropped": dropped,
        "standing_lines": len(standing),
        "candidates": candidates,
    }
    return Result(_as_text(fields), fields, library.notices)


def _as_text(fields: dict[str, Any]) -> str:
    terms = ", ".join(f"{term['term']} ({term['notes']})" for term in fields["terms"][:_SHOWN_TERMS])
    lines = [
        f"Query: {fields['origin'] or 'none, since there are no notes to search'}",
        f"Terms used (notes that hold each): {terms or 'none'}",
        f"Words dropped as having no topic: {', '.join(fields['dropped'][:_SHOWN_TERMS]) or 'none'}",
    ]
    if fields["standing_lines"]:
        lines.append(f"Left out as standing instructions: {counted(fields['standing_lines'], 'line')}")
    rows = [
        (
            "shown" if candidate["shown"] else "held back",
            *(f"{candidate[name]:.2f}" for name in ("score", "similarity", "coverage")),
            one_line(candidate["path"], 200),
            one_line(candidate["reason"] + "; boosted" * candidate["boosted"], 200),
        )
        for candidate in fields["candidates"][:_SHOWN_CANDIDATES]
    ]
    heading = ("", "score", "similarity", "coverage", "note", "why")
    return "\n".join([*lines, "", table([heading, *rows]) if rows else "No note holds any of the terms."])
