"""The finders for a command that failed."""

from collections.abc import Callable, Iterable, Iterator

from ..recall.library import Library
from ..remedies.errors import error_of_outcome
from ..remedies.explanations import explanation_for
from ..text.items import Item
from .moment import Moment


def finders_for(moment: Moment) -> dict[str, Callable[[Moment], Iterable[Item]]]:
    library = moment.library = Library(moment.project, moment.freshness, moment.current)

    def what_was_found(moment: Moment) -> Iterator[Item]:
        error = error_of_outcome(moment.command, moment.outcome)
        if error.signature and (remedy := library.remedies.advise(error)):
            yield remedy
        elif moment.project.settings.max_results:
            yield from explanation_for(error.signature, moment.outcome, library.history, library.filter)

    return {"remedy": what_was_found}
