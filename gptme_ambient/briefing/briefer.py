"""What a conversation is given from one project's memory: its opening, and notes for a later prompt or a task."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..background import Job
from ..history.asker import Asker
from ..hosts.instructions import instructions_text
from ..hosts.prompts import split_attachments
from ..hosts.registry import HOST_NAMES, host_named
from ..index.corpus import Corpus
from ..index.freshness import Freshness
from ..project import Project
from ..project.identity import register
from ..recall.block import Excerpt, render_block
from ..recall.choice_of_ranker import ranker_of
from ..recall.documents import documents_corpus
from ..recall.forgetting import Filter
from ..recall.history import history_corpus, host_problems
from ..recall.lookup import Lookup
from ..recall.model import load_model
from ..recall.moments.cue import prompt_cue
from ..recall.moments.finder import FindingFinder, Found
from ..recall.prompt_history import PromptHistory, record_session
from ..recall.prompts import MAX_PROMPT_CHARS, Plan, later_plan, opening_plan, opening_text, task_plan
from ..recall.recaller import Recalled, Recaller
from ..recall.recurring import ProblemList, opening_problems
from ..recall.remedies import Advice, RemedyFinder, error_in
from ..recall.selection import Request, request_of
from ..text.tokens import count_tokens
from .assembly import Briefing, BriefingContext, assemble, scan_handoffs

QUERY_VARIABLE = "GPTME_AMBIENT_QUERY"
TURN_TOKENS = 200


class Briefer:
    """Use one instance for each request, since it checks the sources for changes once."""

    def __init__(self, project: Project, freshness: Freshness | None = None, asker: Asker | None = None) -> None:
        """`asker` is the conversation that the answers are for, if there is one."""
        self.project, self._freshness, self._filter = project, freshness or Freshness(), Filter(project, asker)
        register(project, self._freshness.deadline)

    @cached_property
    def documents(self) -> Corpus:
        return documents_corpus(self.project, self._freshness, self._filter.asker.key)

    @cached_property
    def history(self) -> Corpus:
        return history_corpus(self.project, self._freshness, self._filter.asker.key)

    def problems(self) -> list[str]:
        """What is wrong with the settings."""
        return [*self.project.problems, *host_problems(self.project)]

    def briefing(self, prompt: str, context: BriefingContext | None = None) -> Briefing:
        """All that an opening gets, in a session or a preview."""
        context, task = context or BriefingContext(), self.project.environment.get(QUERY_VARIABLE)
        prompt, asker, deadline = task or prompt, self._filter.asker, self._freshness.deadline
        history = cache(lambda: Job(lambda: self.history.sources and self.history.index))

        def recall() -> Recalled:
            history()  # Both indexes may need a builder, and neither should wait for the other.
            return self.recall(prompt, PromptHistory() if task else None, context)

        def find(recalled: Recalled, memory: str) -> tuple[ProblemList, Found]:
            history().result(deadline)
            branch, written = asker.work_branch(self.project.workspace), self._written_down(context, memory)
            cue = prompt_cue(split_attachments(prompt[:MAX_PROMPT_CHARS])[0], (), asker.now(), branch, is_opening=True)
            tokens = self._tokens_beside(recalled.block, context)
            problems = opening_problems(self._remedies, written, tokens if self.project.settings.on_failure else 0)
            tokens = self._tokens_beside(f"{recalled.block}\n\n{problems.block}", context)
            known = (prompt[:MAX_PROMPT_CHARS], recalled.block, problems.block, written)
            return problems, self._findings.find(cue, tokens, (), known)

        briefing = assemble(self.project, context, recall, find, deadline)
        return briefing._replace(faults=(*briefing.faults, *self.history.faults))

    def briefing_again(
        self,
        block: str,
        excerpts: Sequence[Excerpt],
        ids: Sequence[str],
        branch: str,
        context: BriefingContext,
        *,
        lists_problems: bool,
    ) -> Briefing:
        """With the block and the findings that were given earlier, less what has been forgotten or deleted since."""

        def still_standing() -> Recalled:
            kept = tuple(filter(Lookup(self.documents).still_holds, excerpts))
            return Recalled(block if block and len(kept) == len(excerpts) else render_block(kept), kept)

        def find(recalled: Recalled, memory: str) -> tuple[ProblemList, Found]:
            found = self._findings.again(ids, branch)
            tokens = self._tokens_beside(f"{recalled.block}\n\n{found.block}", context) if lists_problems else 0
            return opening_problems(self._remedies, self._written_down(context, memory), tokens), found

        return assemble(self.project, context, still_standing, find, self._freshness.deadline)

    def recall(
        self, prompt: str, history: PromptHistory | None = None, context: BriefingContext | None = None
    ) -> Recalled:
        """What a conversation that opened with this prompt would recall. Nothing is recorded."""
        history = history or PromptHistory.load(self.project.data_folder)
        plan = opening_plan(self.project, prompt, history, load_model().topic)
        return self._answer(plan, self._request(context)._replace(is_overexposed=history.is_overexposed))

    def recall_later(self, prompt: str, context: BriefingContext, *, is_first_topic: bool) -> Recalled:
        request = self._request(context)
        if not is_first_topic:
            request = request._replace(results=min(1, request.results), tokens=TURN_TOKENS)
        return self._answer(later_plan(self.project, prompt, load_model().topic), request)

    def recall_for_task(self, task: Path, context: BriefingContext, tokens: int) -> Recalled:
        request = self._request(context)
        request = request._replace(tokens=min(request.tokens, tokens))
        return self._answer(task_plan(task, load_model().topic), request)

    def recall_each(self, lines: Iterable[Mapping[str, Any]]) -> Iterator[Recalled | Advice]:
        """Prompts as the openings of consecutive sessions, and failed commands."""
        history = PromptHistory()
        for line in lines:
            if isinstance(prompt := line.get("query"), str):
                yield self.recall(prompt, history)
                history.learn_prompt(opening_text(prompt))
            else:
                error = error_in(line.get("command") or "", line["output"])
                is_wanted = error.signature and self.project.settings.on_failure
                yield self._remedies.advise(error) if is_wanted else Advice()

    def learn(self, prompt: str, recalled: Recalled, wait: float) -> None:
        """Note a real session's opening, from which standing instructions and bursts are told."""
        query = recalled.queries[0].text if recalled.is_from_prompt else ""
        opening = opening_text(prompt) if len(prompt) <= MAX_PROMPT_CHARS else ""
        record_session(self.project.data_folder, opening, query, [e.path for e in recalled.excerpts], wait)

    def warm_up(self) -> None:
        """Load the models and the parsers that an opening needs."""
        ranker_of(self.project, load_model()).prepare(None, downloads=False)
        scan_handoffs(self.project)

    @cached_property
    def _remedies(self) -> RemedyFinder:
        return RemedyFinder(self.documents, self.history, self._filter)

    @cached_property
    def _findings(self) -> FindingFinder:
        return FindingFinder(self.history, self._filter)

    @cached_property
    def _recaller(self) -> Recaller:
        ranker = ranker_of(self.project, load_model(), self._freshness.deadline)
        return Recaller(self.documents, self._filter, load_model(), ranker)

    def _request(self, context: BriefingContext | None) -> Request:
        request = request_of(self.project)
        if context is None:
            return request
        return request._replace(
            tokens=min(context.recall_tokens(request.tokens), self.project.settings.conversation_budget),
            scope=request.scope._replace(before=self._filter.asker.until),
            excluded_paths=context.shown,
            known_text=context.given,
            has_findings=True,
        )

    def _tokens_beside(self, block: str, context: BriefingContext) -> int:
        """What an opening has left."""
        request = self._request(context)
        return request.tokens - count_tokens(f"{block}\n\n") - 1 if request.results else 0

    def _written_down(self, context: BriefingContext, memory: str = "") -> str:
        """What the agent is told anyway. With no host, the instructions of any host count."""
        project, names = self.project, [context.host] if context.host in HOST_NAMES else HOST_NAMES
        files = [
            *(file for name in names for file in host_named(name).instruction_files(project.workspace)),
            *context.loaded,
        ]
        return "\n".join([memory, context.given, instructions_text(files, project.environment, project.workspace)])

    def _answer(self, plan: Plan, request: Request) -> Recalled:
        if not (plan.attempts and request.results and self.documents.sources):
            return Recalled(has_topic=plan.has_topic)
        return self._recaller.recall(plan, request)
