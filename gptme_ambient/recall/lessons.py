"""The name by which `Ambient.review` asks for proposals."""

from __future__ import annotations

from ..memory.review import ReviewItem
from .proposals import Proposals
from .remedies import RemedyFinder


def recurring_failures(finder: RemedyFinder) -> list[ReviewItem]:
    return [proposal.as_review_item() for proposal in Proposals(finder).pending()]
