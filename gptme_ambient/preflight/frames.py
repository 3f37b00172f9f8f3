"""The ways in which a verb is aimed at a person: "call Ana back", "send the deck to Ana", "let Ana know"."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..text.patterns import compiled
from .people import Person, PersonClue, is_among, is_common, person_at
from .things import THINGS
from .vocabulary import AFTER_NAME, DOUBTFUL_ROLES, MESSAGES, OPENERS, ROLES, words


class _Frame(NamedTuple):
    verbs: str
    link: str = ""
    """This pattern matches the words between the verb and the person. `...` stands for the thing that is sent."""
    tail: str = ""
    """This pattern must match after the person. It is for verbs that say too little alone."""
    is_human: bool = False
    """This is true if the verb is only ever aimed at people, and never at programs."""
    takes_object: bool = False
    """This is true if a second object or a clause may follow the person."""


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

_GAP = r"(?:[^ |]+(?<![.;:!?]) ){0,8}?[^ |]+(?<![.;:!?])"
_NEW_CLAUSE = r"(?i)\b(?:is|are|was|were|will|should|can|if|when|whether|so|then|which|who|went|has|goes)\b"
_TRAFFIC = (
    r"(?i)\b(?:ports?|traffic|packets?|metrics|events|requests|telemetry|traces|spans|payloads?|webhooks?|queries"
    r"|heartbeats?|prompts?|tokens?|signals?|jobs|errors|alerts|exceptions)\b"
)
# These words show a report and not a request, as in "Follow-up with Ana on Monday went well".
_REPORTED = (
    r" (?:(?:on|last|this) \S+ |today )?(?:went|was|is|took|happened|bounced|got)\b"
    r"| (?:yesterday|last (?:week|night))(?!['’])\b"
    r"| (?:about|on|re) (?:(?!(?:wh\w+|how|that|if|once|after|before|and|[iI]|we|s?he|they|it)\b)[\w-]+ ){1,4}"
    r"(?:went|was|happened|bounced|took)\b"
)
_PERSONAL = rf"(?i) (?:{_ABOUT}|back\b|today|tomorrow|tonight|(?:\S+ ){{0,3}}(?:he|she|him|his|her)\b)"
# These words show a general rule about a role, as in "notify the reviewer when a PR changes".
_ANYONE = r"(?i)\b(?:when|if|of|for|after|on) (?:each|every|any|some(?:one|body)|their)\b|\b(?:when|if) an? "
_BUSINESS = (
    r"(?i)\b(?:quote|invoice|refund|contract|proposal|estimate|deposit|rent|lease|meeting|deadline|deck|slides|mockup"
    r"|budget|agenda|date|timeline|sign-?off|(?:mon|tues|wednes|thurs|fri)day|tomorrow)s?\b"
)
_PERSONAL_TAILS = {"ask": "if|whether|for|what|when|why|how", "thank": "for", "remind": "to|that|of", "chase": "for|on"}
_INFLECTED = r"\w{3,}(?:ment|ity|ing|ed|ers|ies|ly)$"
_PLURAL = r"[^aious]s$"
_NEXT_WORD = r" ([^\W\d_][\w'’-]*)"
_SENT_THINGS = MESSAGES | words(
    "address detail doc document draft file info invoice link log number quote result summary update"
)


def is_aimed(verb: str, right: str, known: frozenset[str]) -> bool:
    """Whether a verb is aimed at a person by the text that follows it."""
    is_shouted, verb = verb.isupper() and right[:20].isupper(), verb.lower()
    if verb not in VERBS or not right.startswith(" "):
        return False
    right = (right.title() if is_shouted else right)[1:].replace("w/ ", "with ")
    for frame in _frames_of(verb):
        for link, after in _objects(frame, right):
            person = person_at(after, known)
            if person and not compiled(_REPORTED).match(person.rest) and _fits(frame, verb, link, person):
                return True
    owner = person_at(right, known) if verb in _ANSWERING else None
    return bool(
        owner and owner.owns and any(is_among(word, MESSAGES) for word in re.findall(r"[\w-]+", owner.rest)[:3])
    )


def is_reply_aimed(verb: str, right: str, known: frozenset[str]) -> bool:
    """Like `is_aimed`, for "reply to", "respond to", "get back to" and "follow up with", which need less evidence."""
    # Capitals hide which words are names. After "RESPOND TO", words in capitals are mostly signals such as SIGTERM.
    is_shouted = verb.isupper() and not verb.startswith("RESPOND")
    person = person_at(right.title() if is_shouted else right, known)
    if not person or compiled(_REPORTED).match(person.rest):
        return False
    follows = _next_word(person)
    if person.clue is PersonClue.DOUBTFUL:
        is_exchange = verb.lower().startswith(("reply", "respond"))
        return (
            bool(compiled(_PERSONAL).match(person.rest))
            or person.owns
            or (_is_whole_object(person) and not is_exchange)
        )
    if person.clue is not PersonClue.WORD:
        return person.owns or _is_whole_object(person)
    # "Respond to" and "follow up with" are also used of things, but "reply to" only of people and messages.
    is_reply, is_about = verb.lower().startswith("reply"), person.owns or bool(re.match(_ABOUT, follows))
    if not (person.owns or follows in AFTER_NAME):
        return False
    if re.search(r"\b(?:he|she|him|his|her)\b", person.rest[:80]):
        return True
    if compiled(_INFLECTED).match(person.words) or (
        compiled(_PLURAL).search(person.words) and not (is_reply and is_about)
    ):
        return False
    return is_reply or is_about or follows in ("once", "today", "tomorrow")


def is_waiting_person(subject: str, known: frozenset[str]) -> bool:
    """Whether the subject of "is waiting for a reply" is a person and nothing more."""
    person = person_at(re.sub(r"^\W+(?<!@)", "", subject), known)
    return bool(person and not person.rest and person.clue not in (PersonClue.DOUBTFUL, PersonClue.WORD))


@cache
def _frames_of(verb: str) -> list[_Frame]:
    return [frame for frame in _FRAMES if verb in frame.verbs.split()]


def _objects(frame: _Frame, right: str) -> Iterator[tuple[str, str]]:
    """For each place where the frame expects a person, yield the words before it and the text from there on."""
    if not frame.link:
        yield "", right
        return
    for pattern in _link_patterns(frame.link):
        link = pattern.match(right)
        if not link or compiled(_NEW_CLAUSE).search(link[0]):
            return
        yield link[0], right[link.end() :]


@cache
def _link_patterns(link: str) -> list[re.Pattern[str]]:
    # Both the shortest and the longest gap are tried, for lines such as "send the link to the deck to Ana".
    gaps = (_GAP, _GAP.replace("}?", "}")) if "..." in link else ("",)
    return [compiled(f"(?i)(?:{link.replace('...', gap)}) ") for gap in gaps]


def _fits(frame: _Frame, verb: str, link: str, person: Person) -> bool:
    if person.owns:  # An example is "email Ana's lawyer".
        return not frame.tail and person.clue is not PersonClue.WORD and _next_word(person) in ROLES | DOUBTFUL_ROLES
    if frame.tail and not compiled(f"(?i){frame.tail}").match(person.rest.lstrip()):
        return False
    if not (
        frame.tail or _is_whole_object(person) or (frame.takes_object and _is_object(verb, _next_word(person), person))
    ):
        return False
    if person.clue in (PersonClue.ROLE, PersonClue.DOUBTFUL) and compiled(_ANYONE).search(person.rest):
        return False
    if person.clue is PersonClue.NAME:
        return frame.is_human or not compiled(_TRAFFIC).search(link) or bool(compiled(_PERSONAL).match(person.rest))
    if person.clue not in (PersonClue.DOUBTFUL, PersonClue.WORD):
        return True
    is_personal = bool(compiled(_PERSONAL).match(person.rest)) or (
        verb in ("let", "owe") and person.clue is PersonClue.WORD
    )
    if person.clue is PersonClue.DOUBTFUL:
        is_by_hand = verb in ("email", "e-mail", "text", "dm", "ring", "owe") and " when " not in person.rest
        is_business = bool(compiled(_BUSINESS).search(link + person.rest))
        return is_personal or (" " in person.words and (frame.is_human or is_by_hand or is_business))
    if compiled(_INFLECTED).match(person.words) or (
        compiled(_PLURAL).search(person.words) and not re.match(f" {_ABOUT}", person.rest)
    ):
        return False
    tails = "the|an?|my|our" if verb in ("send", "email", "forward", "text") else _PERSONAL_TAILS.get(verb)
    return is_personal or bool(tails and not link and re.match(rf" (?:{tails})\b", person.rest))


def _next_word(person: Person) -> str:
    word = compiled(_NEXT_WORD).match(person.rest)
    return word[1].casefold().replace("’", "'") if word else ""


def _is_whole_object(person: Person) -> bool:
    """Whether these words are the whole object. After a product there is usually a noun: "Slack messages"."""
    follows = _next_word(person)
    if person.clue is PersonClue.CERTAIN or not follows or follows in AFTER_NAME or follows in OPENERS:
        return True
    return (person.clue is PersonClue.KNOWN and not is_common(follows)) or (
        person.clue is PersonClue.ROLE and follows == "of"
    )


def _is_object(verb: str, word: str, person: Person) -> bool:
    """Whether a bare noun after a name is what they get, as in "send Ana feedback"."""
    if verb == "remind":
        return word == "of"
    is_sent = (
        verb in ("send", "resend", "forward", "owe", "email", "text", "tell") and person.clue is not PersonClue.WORD
    )
    if not is_sent or " to " in person.rest[:40] or person.clue is PersonClue.DOUBTFUL:
        return False
    return (
        is_among(word, _SENT_THINGS)
        or not is_among(word, THINGS)
        or (verb == "tell" and person.clue is PersonClue.NAME)
    )
