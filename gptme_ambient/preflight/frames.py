"""The ways in which a verb is aimed at a person: "call Ana back", "send the deck to Ana", "let Ana know"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from .people import Person, Sign, is_among, is_common, person_at
from .things import THINGS
from .vocabulary import AFTER_NAME, DOUBTFUL_ROLES, MESSAGES, OPENERS, ROLES, words


class _Frame(NamedTuple):
    verbs: str
    link: str = ""
    """A pattern for what stands between the verb and the person. `...` is a few words: the thing that is sent."""
    tail: str = ""
    """A pattern for what must follow the person, where the verb alone says too little."""
    is_human: bool = False
    """Whether nobody does this to a program."""
    takes_object: bool = False
    """Whether a second object or a clause may follow the person."""


_WORD = (
    r"(?:an?|the|my|our|some|his|her|their)? ?(?:[\w'’-]+ ){0,2}"
    r"(?:call|ring|buzz|shout|line|note|e-?mail|message|text|dm"
    r"|ping|nudge|heads[ -]up|update|answer|reply|response|feedback|decision|estimate|quote|apology|reminder|voicemail"
    r"|thank[ -]you|thanks|rundown|summary|verdict|go-ahead|yes|date|eta|review|intro|callback|follow-up|numbers)s?\b"
)
_ABOUT = r"(?:about|abt|re|regarding|concerning)\b"
_FRAMES = (
    _Frame("phone telephone thank chase congratulate pester badger prod nag facetime", is_human=True),
    _Frame("call ring contact nudge poke ping notify inform invite consult warn brief cc answer"),
    _Frame("email e-mail mail text message msg dm sms whatsapp slack", takes_object=True),
    _Frame("ask tell remind send resend forward fwd owe", takes_object=True),
    _Frame("call ring phone email text message write", "back", is_human=True),
    _Frame("chase ring call hit", "up", is_human=True),
    _Frame("chase", "down|up with|(?:up )?... (?:with|from)", is_human=True),
    _Frame("loop", "in|back (?:with|to)", is_human=True),
    _Frame("loop fill clue", tail=r"in\b", is_human=True),
    _Frame("let", tail=r"(?:(?:and|&) (?:the )?\S+ )?(?:know|have)\b"),
    _Frame("keep", tail=r"(?:posted|informed|in the loop|updated (?:on|about))\b", is_human=True),
    _Frame("give drop shoot leave write get offer promised", tail=_WORD),
    _Frame("write", tail=rf"back\b|{_ABOUT}"),
    _Frame(
        "update",
        tail=rf"on (?:the|our|my|how|what|where|progress|status)\b|{_ABOUT}|(?:that|with the|today|tomorrow)\b",
    ),
    _Frame("alert bug page tag quiz press catch see telegram signal", tail=_ABOUT),
    _Frame("walk talk take", tail=r"through\b"),
    _Frame("show", tail=r"(?:the|our|my|how|what)\b"),
    _Frame("reach", tail=rf"(?:by|on|at|via)\b|{_ABOUT}"),
    _Frame("introduce", tail=r"(?:to|and)\b"),
    _Frame("leave", f"{_WORD} for"),
    _Frame("try", "(?:calling|phoning|ringing|emailing|texting|messaging|asking)", is_human=True),
    _Frame("schedule arrange book set", "(?:up )?an? (?:... )?(?:call|chat|catch-up|1:1) with", is_human=True),
    _Frame("reach", "(?:back )?out to", is_human=True),
    _Frame("circle come report get", "back (?:to|with)|back (?:on|about) ... (?:to|with)", is_human=True),
    _Frame("touch", "base with", is_human=True),
    _Frame("get", "in (?:touch|contact) with|(?:a )?hold of", is_human=True),
    _Frame("close", "the loop (?:... )?with", is_human=True),
    _Frame("catch follow meet", "up (?:... )?with", is_human=True),
    _Frame("check", "(?:in|back) (?:... )?with|in on", is_human=True),
    _Frame("talk speak chat", "to|with|(?:about|through) ... with|... (?:over|through) with"),
    _Frame("discuss clarify raise agree negotiate liaise debrief", "(?:... )?with", is_human=True),
    _Frame("confirm reconfirm double-check share", "(?:... )?with"),
    _Frame("check verify consult coordinate align meet", "with"),
    _Frame("check", "(?:the|this|that|it) (?:... )?with", tail=rf"$|[.,;(]|{_ABOUT}|(?:first|before|today|tomorrow)\b"),
    _Frame(
        "sync", "(?:up )?with", tail=rf"$|{_ABOUT}|on (?!start|every|each|boot|login)|to\b|(?:before|today|tomorrow)\b"
    ),
    _Frame("go", "(?:over|through) ... with", is_human=True),
    _Frame("bring", "(?:... )?up (?:... )?with", is_human=True),
    _Frame("run", "(?:the|this|it|my|our) (?:... )?(?:by|past)"),
    _Frame("write", "to", tail=rf"{_ABOUT}|(?:and|asking|for|to|today|tomorrow|with)\b"),
    _Frame("write", "(?:back|an?|the) (?:... )?(?:note|letter|e-?mail|message|reply|card|apology|response) to"),
    _Frame("apologise apologize rsvp", "to", is_human=True),
    _Frame("say", "(?:thanks|thank you|sorry|yes|no|hi|hello) to", is_human=True),
    _Frame("send resend forward fwd escalate mention explain relay flag", "(?:... )?to"),
    _Frame("email e-mail mail text dm reply respond", "(?!to |from |sent )... to"),
    _Frame("hand pass", "(?:... )?(?:over|off|on|along|back) (?:... )?to"),
    _Frame("give get draft owe", f"{_WORD} (?:back |over )?to"),
    _Frame(
        "get request",
        r"(?:... )?(?:approval|review|sign-?off|feedback|answer|ok|go-ahead|decision|input) (?:... )?from",
    ),
    _Frame(
        "answer return acknowledge reply respond", r"(?:... )?(?:question|e-?mail|message|call|dm|note|text)s? from"
    ),
)
# "Answer Ana's question" is aimed at Ana, and "forward Ana's question" is not.
_ANSWERING = words("answer return acknowledge ack address ask get chase")
VERBS = _ANSWERING | {verb for frame in _FRAMES for verb in frame.verbs.split()}
_BY_VERB = {verb: [frame for frame in _FRAMES if verb in frame.verbs.split()] for verb in VERBS}

_GAP = r"(?:[^ |]+(?<![.;:!?]) ){0,8}?[^ |]+(?<![.;:!?])"
_NEW_CLAUSE = re.compile(r"(?i)\b(?:is|are|was|were|will|should|can|if|when|whether|so|then|which|who|went|has|goes)\b")
_TRAFFIC = re.compile(
    r"(?i)\b(?:ports?|traffic|packets?|metrics|events|requests|telemetry|traces|spans|payloads?|webhooks?|queries"
    r"|heartbeats?|prompts?|tokens?|signals?|jobs|errors|alerts|exceptions)\b"
)
# "Follow-up with Ana on Monday went well" has a noun where an imperative has its verb.
_REPORTED = re.compile(
    r" (?:(?:on|last|this) \S+ |today )?(?:went|was|is|took|happened|bounced|got)\b"
    r"| (?:yesterday|last (?:week|night))(?!['’])\b"
    r"| (?:about|on|re) (?:(?!(?:wh\w+|how|that|if|once|after|before|and|[iI]|we|s?he|they|it)\b)[\w-]+ ){1,4}"
    r"(?:went|was|happened|bounced|took)\b"
)
_PERSONAL = re.compile(rf"(?i) (?:{_ABOUT}|back\b|today|tomorrow|tonight|(?:\S+ ){{0,3}}(?:he|she|him|his|her)\b)")
# A role in "notify the reviewer when a PR changes" is whoever fills it that time.
_ANYONE = re.compile(
    r"(?i)\b(?:when|if|of|for|after|on) (?:each|every|any|some(?:one|body)|their)\b|\b(?:when|if) an? "
)
_BUSINESS = re.compile(
    r"(?i)\b(?:quote|invoice|refund|contract|proposal|estimate|deposit|rent|lease|meeting|deadline|deck|slides|mockup"
    r"|budget|agenda|date|timeline|sign-?off|(?:mon|tues|wednes|thurs|fri)day|tomorrow)s?\b"
)
_TELLING_TAILS = {"ask": "if|whether|for|what|when|why|how", "thank": "for", "remind": "to|that|of", "chase": "for|on"}
_INFLECTED = re.compile(r"\w{3,}(?:ment|ity|ing|ed|ers|ies|ly)$")
_PLURAL = re.compile(r"[^aious]s$")
_NEXT_WORD = re.compile(r" ([^\W\d_][\w'’-]*)")
_SENT_THINGS = MESSAGES | words(
    "address detail doc document draft file info invoice link log number quote result summary update"
)


def is_aimed(verb: str, right: str, known: frozenset[str]) -> bool:
    """Whether a verb is aimed at a person by the text that follows it."""
    is_shouted, verb = verb.isupper() and right[:20].isupper(), verb.lower()
    if verb not in VERBS or not right.startswith(" "):
        return False
    right = (right.title() if is_shouted else right)[1:].replace("w/ ", "with ")
    for frame in _BY_VERB[verb]:
        for link, after in _objects(frame, right):
            person = person_at(after, known)
            if person and not _REPORTED.match(person.rest) and _fits(frame, verb, link, person):
                return True
    owner = person_at(right, known) if verb in _ANSWERING else None
    return bool(
        owner and owner.owns and any(is_among(word, MESSAGES) for word in re.findall(r"[\w-]+", owner.rest)[:3])
    )


def is_reply_aimed(verb: str, right: str, known: frozenset[str]) -> bool:
    """The same for "reply to", "respond to", "get back to" and "follow up with", which need less to go on."""
    # A line in capitals hides which words are names. After "respond to" they are mostly signals.
    is_shouted = verb.isupper() and not verb.startswith("RESPOND")
    person = person_at(right.title() if is_shouted else right, known)
    if not person or _REPORTED.match(person.rest):
        return False
    follows = _next_word(person)
    if person.sign is Sign.DOUBTFUL:
        is_exchange = verb.lower().startswith(("reply", "respond"))
        return bool(_PERSONAL.match(person.rest)) or person.owns or (_ends(person) and not is_exchange)
    if person.sign is not Sign.WORD:
        return person.owns or _ends(person)
    # One responds to and follows up with all manner of things, but replies only to people and messages.
    is_reply, is_about = verb.lower().startswith("reply"), person.owns or bool(re.match(_ABOUT, follows))
    if not (person.owns or follows in AFTER_NAME):
        return False
    if re.search(r"\b(?:he|she|him|his|her)\b", person.rest[:80]):
        return True
    if _INFLECTED.match(person.words) or (_PLURAL.search(person.words) and not (is_reply and is_about)):
        return False
    return is_reply or is_about or follows in ("once", "today", "tomorrow")


def is_waiting_person(subject: str, known: frozenset[str]) -> bool:
    """Whether the subject of "is waiting for a reply" is a person and nothing more."""
    person = person_at(re.sub(r"^\W+(?<!@)", "", subject), known)
    return bool(person and not person.rest and person.sign not in (Sign.DOUBTFUL, Sign.WORD))


def _objects(frame: _Frame, right: str) -> Iterator[tuple[str, str]]:
    """Each place at which the frame would have its person, with what leads up to it."""
    if not frame.link:
        yield "", right
        return
    for pattern in _link_patterns(frame.link):
        link = pattern.match(right)
        if not link or _NEW_CLAUSE.search(link[0]):
            return
        yield link[0], right[link.end() :]


@cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


@cache
def _link_patterns(link: str) -> list[re.Pattern[str]]:
    # The shortest gap and the longest, since it may hold the same preposition: "send the link to the deck to Ana".
    gaps = (_GAP, _GAP.replace("}?", "}")) if "..." in link else ("",)
    return [_pattern(f"(?:{link.replace('...', gap)}) ") for gap in gaps]


def _fits(frame: _Frame, verb: str, link: str, person: Person) -> bool:
    if person.owns:  # "email Ana's lawyer"
        return not frame.tail and person.sign is not Sign.WORD and _next_word(person) in ROLES | DOUBTFUL_ROLES
    if frame.tail and not _pattern(frame.tail).match(person.rest.lstrip()):
        return False
    if not (frame.tail or _ends(person) or (frame.takes_object and _is_object(verb, _next_word(person), person))):
        return False
    if person.sign in (Sign.ROLE, Sign.DOUBTFUL) and _ANYONE.search(person.rest):
        return False
    if person.sign is Sign.NAME:
        return frame.is_human or not _TRAFFIC.search(link) or bool(_PERSONAL.match(person.rest))
    if person.sign not in (Sign.DOUBTFUL, Sign.WORD):
        return True
    is_personal = bool(_PERSONAL.match(person.rest)) or (verb in ("let", "owe") and person.sign is Sign.WORD)
    if person.sign is Sign.DOUBTFUL:
        is_by_hand = verb in ("email", "e-mail", "text", "dm", "ring", "owe") and " when " not in person.rest
        is_business = bool(_BUSINESS.search(link + person.rest))
        return is_personal or (" " in person.words and (frame.is_human or is_by_hand or is_business))
    if _INFLECTED.match(person.words) or (_PLURAL.search(person.words) and not re.match(f" {_ABOUT}", person.rest)):
        return False
    tails = "the|an?|my|our" if verb in ("send", "email", "forward", "text") else _TELLING_TAILS.get(verb)
    return is_personal or bool(tails and not link and re.match(rf" (?:{tails})\b", person.rest))


def _next_word(person: Person) -> str:
    word = _NEXT_WORD.match(person.rest)
    return word[1].casefold().replace("’", "'") if word else ""


def _ends(person: Person) -> bool:
    """Whether these words are the whole object. After a product there is usually a noun: "Slack messages"."""
    follows = _next_word(person)
    if person.sign is Sign.CERTAIN or not follows or follows in AFTER_NAME or follows in OPENERS:
        return True
    return (person.sign is Sign.KNOWN and not is_common(follows)) or (person.sign is Sign.ROLE and follows == "of")


def _is_object(verb: str, word: str, person: Person) -> bool:
    """Whether a bare noun after a name is what they get, as in "send Ana feedback"."""
    if verb == "remind":
        return word == "of"
    is_sent = verb in ("send", "resend", "forward", "owe", "email", "text", "tell") and person.sign is not Sign.WORD
    if not is_sent or " to " in person.rest[:40] or person.sign is Sign.DOUBTFUL:
        return False
    return is_among(word, _SENT_THINGS) or not is_among(word, THINGS) or (verb == "tell" and person.sign is Sign.NAME)
