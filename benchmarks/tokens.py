"""Real token counts as a share of the estimate, for stretches of 1,000 characters.

tokens.py FOLDER...

A folder holds Markdown notes, or the translated messages of one language, as /usr/share/locale/fi does.
"""

import gettext
import random
import sys
from contextlib import suppress
from pathlib import Path
from statistics import median

import tiktoken

from gptme_ambient.text.tokens import count_tokens

STRETCH, FEWEST, MOST = 1000, 8, 1000


def text_in(folder: Path) -> str:
    texts = [path.read_text("utf-8") for path in sorted(folder.rglob("*.md"))]
    for path in sorted(set(folder.rglob("*.mo")) - set(folder.rglob("iso_*"))):  # those are lists of names
        with path.open("rb") as file, suppress(ValueError, IndexError):
            messages = gettext.GNUTranslations(file)._catalog.items()
            texts += [text for key, text in messages if key and len(text) > 40 and "%" not in text and "--" not in text]
    return "\n".join(texts)


if __name__ == "__main__":
    tokenizers = [tiktoken.get_encoding(name) for name in ("cl100k_base", "o200k_base")]
    for name in sys.argv[1:]:
        text = text_in(Path(name))
        stretches = [text[start : start + STRETCH] for start in range(0, len(text) - STRETCH, STRETCH)]
        if len(stretches) >= FEWEST:
            shares = [
                max(len(tokenizer.encode_ordinary(stretch)) for tokenizer in tokenizers) / count_tokens(stretch)
                for stretch in random.Random(0).sample(stretches, min(MOST, len(stretches)))
            ]
            over = sum(share > 1 for share in shares)
            print(
                f"{Path(name).name:14} median {median(shares):.2f} most {max(shares):.2f} over {over} of {len(shares)}"
            )
