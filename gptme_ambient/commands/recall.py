"""`context`, `recall`, `search` and `index`."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterable, Sequence

from ..briefing.sources import open_library, preview
from ..errors import AmbientError
from ..recall.block import render_memory
from ..recall.engine import Engine, Request
from ..recall.history import History
from ..recall.query import Attempt, checked_prompt, opening_text
from ..text.quoting import counted
from .call import Call, Result

_SEARCH_TOKENS_A_RESULT = 300
_MOST_SEARCH_RESULTS = 100
_FILES_WORTH_A_BAR = 20


def run_context(call: Call) -> Result:
    from ..briefing.guidance import GUIDANCE
    from ..briefing.parts import preview_briefing

    prompt = call.text(call.options.prompt)
    checked_prompt(prompt)
    briefing = preview_briefing(call.project, prompt, call.library)
    text = "\n\n".join(filter(None, (GUIDANCE if call.project.auto_memory.value else "", briefing.text)))
    return Result(text, {"text": text}, briefing.faults, when_empty="A new session would be given nothing.")


def run_recall(call: Call) -> Result:
    if getattr(call.options, "batch", None):
        return _run_batch(call)
    if not call.options.query:
        raise AmbientError("recall needs a query" + ("" if call.in_chat else ", or --batch FILE"))
    library = call.library()
    recalled = preview(library, call.text(call.options.query))
    nothing = "Nothing fits well enough. `search` shows weaker matches, and `explain` says why."
    return Result(recalled.block, recalled.as_json(), library.notices, when_empty=nothing)


def _run_batch(call: Call) -> Result:
    from ..text.records import read_queries

    if call.options.query:
        raise AmbientError("give a query or --batch FILE, not both")
    library, history, answers = call.library(), History(), []
    for record in read_queries(call.file(call.options.batch)):
        answers.append(json.dumps(preview(library, record["query"], history).as_json()))
        history.learn_prompt(opening_text(record["query"]))
    return Result("\n".join(answers), notices=library.notices)


def run_search(call: Call) -> Result:
    query, library = checked_prompt(call.text(call.options.query)), call.library()
    limit = min(call.options.limit or _MOST_SEARCH_RESULTS, _MOST_SEARCH_RESULTS)
    request = Request(limit, limit * _SEARCH_TOKENS_A_RESULT, gated=False)
    memories = Engine(library).recall([Attempt("the query", [query])], request).memories
    fields = {"memories": [memory.as_json() for memory in memories]}
    return Result("\n\n".join(map(render_memory, memories)), fields, library.notices, when_empty="No note matches.")


def run_index(call: Call) -> Result:
    library, began, read = open_library(call.project), time.monotonic(), list[str]()

    def progress(keys: Sequence[str]) -> Iterable[str]:
        read[:] = keys
        if len(keys) < _FILES_WORTH_A_BAR or not (call.has_terminal and sys.stderr.isatty()):
            return keys
        from rich.console import Console
        from rich.progress import track

        return track(keys, "Indexing", console=Console(stderr=True), transient=True)

    if call.options.rebuild or not library.open_if_current():
        library.update(rebuild=call.options.rebuild, progress=progress)
    if call.project.settings.ranker == "sklearn":
        library.recipe()
    elif call.project.settings.semantic:
        from ..recall.semantic import model_files

        try:
            model_files(call.project, download=True)
        except AmbientError as error:
            library.notice(f"embeddings are not available: {error}")
    index, seconds = library.index, time.monotonic() - began
    text = f"Indexed {counted(index.size, 'note')}; read {counted(len(read), 'file')} in {seconds:.1f} s."
    if index.state.skipped:
        text += f" Skipped {counted(len(index.state.skipped), 'file')}: `status` says why."
    fields = {
        "notes": index.size,
        "read": len(read),
        "skipped": len(index.state.skipped),
        "seconds": round(seconds, 3),
    }
    return Result(text, fields, library.notices)
