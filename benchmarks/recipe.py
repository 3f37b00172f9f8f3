"""The baseline: scikit-learn TF-IDF, a pickled index, and no check for changed files.

recipe.py build WORKSPACE INDEX
recipe.py query INDEX TEXT
"""

import pickle
import sys
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer


def build(workspace: str, index: str) -> None:
    paths = [path for folder in ("journal", "knowledge") for path in Path(workspace, folder).rglob("*.md")]
    vectorizer = TfidfVectorizer(stop_words="english", max_features=10_000)
    matrix = vectorizer.fit_transform(path.read_text("utf-8") for path in paths)
    Path(index).write_bytes(pickle.dumps((vectorizer, matrix, list(map(str, paths)))))


def query(index: str, text: str) -> None:
    vectorizer, matrix, paths = pickle.loads(Path(index).read_bytes())
    cosines = (matrix @ vectorizer.transform([text]).T).toarray().ravel()
    for row in cosines.argsort()[::-1][:3]:
        if cosines[row] > 0.3:
            print(paths[row], Path(paths[row]).read_text("utf-8")[:1000])


if __name__ == "__main__":
    {"build": build, "query": query}[sys.argv[1]](*sys.argv[2:])
