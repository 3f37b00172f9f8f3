"""Text that its author has marked with `<private>` tags."""

from collections.abc import Iterator

from .patterns import compiled

# A tag that stands alone between backticks is only being talked about.
_TAG = r"<(?!(?<=`<)/?(?i:private)>`)(/?)(?i:private)(?:\s[^<>]{0,200})?(?<!/)>"


def private_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each private part, with its tags. A tag that is never closed runs to the end."""
    start, depth, may_be_a_type = 0, 0, "</Private>" not in text
    for tag in compiled(_TAG).finditer(text):
        if may_be_a_type and tag[0] == "<Private>" and text[tag.start() - 1 : tag.start()].isalnum():
            continue  # It is code such as `Key<Private>`.
        if tag[1] and depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
        elif not tag[1]:
            start, depth = start if depth else tag.start(), depth + 1
    if depth:
        yield start, len(text)


def without_private(text: str) -> str:
    """Remove the private parts. Line numbers stay as they were."""
    pieces, kept_from = [], 0
    for start, end in private_spans(text):
        pieces += [text[kept_from:start], "\n" * text.count("\n", start, end)]
        kept_from = end
    return "".join(pieces) + text[kept_from:]
