"""`subscribe`, `unsubscribe` and `subscriptions`."""

from __future__ import annotations

from ..index.terms import terms_of
from ..recall.subscriptions import read_topics, set_subscription
from ..text.quoting import counted, one_line, table
from .call import Call, Result


def run_subscribe(call: Call) -> Result:
    topic = set_subscription(call.project, " ".join(call.options.topic), subscribed=True)
    return Result(f"Subscribed to {topic!r}: its notes get a boost when the work touches it.", {"topic": topic})


def run_unsubscribe(call: Call) -> Result:
    topic = set_subscription(call.project, " ".join(call.options.topic), subscribed=False)
    return Result(f"Unsubscribed from {topic!r}.", {"topic": topic})


def run_subscriptions(call: Call) -> Result:
    topics, library = read_topics(call.project), call.library()
    matches = {topic: library.index.count(terms_of(topic)) for topic in topics}
    text = table([(one_line(topic, 200), counted(notes, "note")) for topic, notes in matches.items()])
    fields = {"subscriptions": [{"topic": topic, "notes": notes} for topic, notes in matches.items()]}
    return Result(text, fields, library.notices, when_empty="No subscriptions. `subscribe TOPIC` starts one.")
