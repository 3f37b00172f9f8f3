"""Whether a line asks us to contact someone, by an explicit marker or by an imperative aimed at a person."""

import re
from collections.abc import Iterator
from itertools import groupby

from ..text.markdown import BLANK, without_spans
from ..text.patterns import compiled
from .frames import VERBS, is_aimed, is_reply_aimed, is_waiting_person
from .vocabulary import AFTER_NAME

# Grouped by their first letter, the verbs are searched for several times faster.
_ANY_VERB = "|".join(
    f"{initial}(?:{'|'.join(verb[1:] for verb in verbs)})" for initial, verbs in groupby(sorted(VERBS), lambda v: v[0])
)
CUE = rf"(?i)(?=[a-z][a-z-])(?<![^\W_])(?:{_ANY_VERB}|response|followup|callback|hear|haven)(?![^\W_])"

# Only this many characters are read on each side of a verb, so a long line takes linear time.
_CONTEXT = 160

_REPLY_VERB = (
    r"(?i)(?=[rgwf])(?<![\w/-])(?:(?P<aimed>(?:reply|respond)(?: (?:back|directly))? to|(?:get|write) back to"
    r"|follow[ -]?up (?:again )?(?:with|w/))(?:(?<=/) ?| )|(?:reply|respond|follow up)(?![\w/-]))"
)
_WAITING = (
    r"(?i) (?:(?:is|are) )?(?:still )?(?:(?:waiting (?:for|on)|awaiting|awaits|needs|expects|expecting|owed) "
    r"(?:an?|my|our|your) (?:\w+ )?(?:reply|answer|response|call ?back)\b(?! from (?!me|us|you))"
    r"|waiting to hear (?:back(?! from)|(?:back )?from (?:me|us|you)\b))"
)
_UNANSWERED = (
    r"(?i)\b(?:(?:i|we) )?(?:still )?haven['’]t (?:yet )?(?:answered|(?:replied|responded|got(?:ten)? back) to) "
)
_PENDING = (
    r"(?<!\w)PENDING[ _-](?:RESPONSE|REPLY|FOLLOW[ -]?UP)(?![\w-])"
    r"|^\W{0,6}(?i:pending (?:response|reply|follow[ -]?up)):"
)
_MARKER = r"(?<!\w)(?:TODO|NEEDS?)(?!\w)|^\W{0,6}(?i:to-?do)\b(?= ?[:(])"
_MARKER_LEAD = r"(?i)(?:^|[:,;.)\]&+–—→-]|\b(?:to|and|then|also|please|still|must|should|first))\W*$"
_ABOUT_MARKERS = r"(?i)\b(?:markers?|patterns?|regex|keywords?|grep|strings?)\b"
_NOTHING = r"(?i)\W*(?:none|nothing|n/a|0)\b"
_NEGATED = r"(?i)(?:\b(?:no|not|never|nothing|without|zero|no longer)|n['’]t)\W+(?:\w+\W+){0,2}$"
_REMINDER = r"(?i)(?:do not|don['’]t) forget"
_GENERIC = (
    r"(?i)(?:(?:to|with) )?(?:(?:all|any|new|unread|every|each|incoming) )*"
    r"(?:@?mentions|notifications|(?:HTTP|API|GET|HEAD|POST|PUT|OPTIONS) requests"
    r"|webhooks?|(?-i:SIG[A-Z]+)|status \d|\d{3}\b)"
)
_PLACEHOLDER = r"(?i)\W{0,3}(?:(?:to|with) )?(?:[\[{]|<(?![^>]*@)|\$\w|_{3}|\.{3}|…)"

_LEAD_IN = (
    r"(?i)(?:(?:^|\s)(?:please|pls|kindly|also|then|first|next|now|finally|just|still|today|tomorrow|and|so|but|must"
    r"|(?:remember|forget|sure|need|needs|have|got|ought|promised|reminder|time) to|do not|don['’]t|be|make|sure|should"
    r"|(?:can|could|would) you|i|we|you|i['’]ve|we['’]ve|really|probably|definitely|quickly|gently|politely|urgently"
    r"|gotta|go|try to|(?:i|we)['’]ll(?= need| have)|let['’]s|plz|asap|tonight"
    r"|later|afterwards|meanwhile|otherwise|lastly|urgent"
    r"|(?:(?:on|by|before|after|this|next|tomorrow) )?(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|morning|afternoon"
    r"|evening|week|lunch|eod)),?)+\s*$"
)
_OURSELVES = r"(?i)\b(?:i|we|you)\b"
_OBLIGED = r"(?i)\b(?:must|should|need|have|got|can|could|would|remember|sure|ought|gotta|promised)\b"
_STATEMENT = (
    r"(?i)^\W*(?:the|a|an|this|that|these|those|it|he|she|they|i|we|our|their|his|her|each|every|how|why|whether)\b"
    r"|\b(?:will|would|could|might|may|can|shall|should|is|are|was|were|has|had|used to|going to|not|never|who)\b"
    r"|^\W*(?:make|have|let|teach|configure|allow) (?:the|it|a|an|users?)\b"
    r"|n['’]t\b|['’]ll\b|^\W*\S+ (?:to (?!the |an? |v?\d)|(?:\w+ed|usually|always|often) )|^\W*\w{3,}[^e]ed "
)
_CONDITION = r"(?i)\W*(?:when|once|after|before|if|as soon as|by|on)\b"
# These two match the start of "The invoice is overdue, chase Ana" and of "After the deploy ping Ana".
_AFTER_A_FACT = r"(?i)(?:[\w#'’-]+ ){1,4}(?:is|are) (?:still |now )?(?:overdue|late|ready|done|due|in|live|\w+ed),?$"
_TIME_CLAUSE = (
    r"(?i)\W*(?:(?:after|before) (?:the )?\w+|(?:when|once) (?:\w+ ){0,3}(?:ready|done|green|merged|live|back|in))$"
)
_EXAMPLE_LABEL = (
    r"(?i)\b(?:examples?|e\.g\.?|sample|template|format|like|such as|subject|title|bad|good|wrong|said|says|wrote"
    r"|reads?|asked|prompt|input|output|never|don['’]t|do not|avoid|was|fixture|label|phrase)\W*$"
)
# These words show a rule or a specification, and not a single request.
_ROUTINE = (
    r"(?i)\b(?:whenever|automatically|(?:every|each|any) time|(?:up)?on (?:failure|error|success|timeout|completion))\b"
    r"|\b(?:when|if) (?:an? |the )?(?:new )?(?:users?|visitors?|someone)\b"
)
_CLAUSE_END = r"[.!?;] |: |\||^\([\w -]+\) |[–—→(]| -+>? |\] "
_TAG = r"\bP\d\b|#\w+|\b[A-Z]{3,}\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b"
_MARKUP = r"[\[<*=_]"


def plain(text: str) -> str:
    """Remove a line's markup, so that it reads as it does when rendered."""
    if not compiled(_MARKUP).search(text):
        return " ".join(text.split())
    text = re.sub(r"\[\[(?:[^\[\]|]{1,200}\|)?(?:[^\[\]|/]{1,80}/){0,5}([^\[\]|]{1,200})\]\]", _wiki_name, text)
    text = re.sub(r"\[([^\[\]]{1,300})\]\([^()]{0,500}\)", r"\1", text)
    text = re.sub(r"</?(?:p|b|i|u|em|strong|li|div|span|br|td|a)(?: [^<>]{0,300})?/?>", " ", text)
    return " ".join(re.sub(r"\*+|==|(?<!\w)_{1,2}(?=[^\W_])|(?<=[^\W_])_{1,2}(?!\w)", "", text).split())


def _wiki_name(link: re.Match[str]) -> str:
    return link[1].replace("-", " ").title() if link[0].lower().startswith("[[people/") else link[1]


def _prose(line: str) -> str:
    return without_spans(without_spans(plain(line), '"', '"'), "“", "”")


def is_reply(request: str) -> bool:
    return bool(compiled(_REPLY_VERB).match(request) or compiled(_PENDING).match(request))


def may_ask(text: str, known: frozenset[str]) -> bool:
    """Whether any line could hold a request, whatever stands around it. If not, the text need not be parsed."""
    for line in dict.fromkeys(text.split("\n")):
        prose = plain(line)
        if not (verbs := list(_matches_in_context(CUE, prose))):
            continue
        lowered = prose.lower()
        if "pending" in lowered or any(_waiting(prose, known)):
            return True
        if any(clue in lowered for clue in ("reply", "respond", "follow", "back to")):
            is_marked = "NEED" in prose or "todo" in lowered or "to-do" in lowered
            for verb, _, right in _matches_in_context(_REPLY_VERB, prose):
                if is_marked or (verb["aimed"] and is_reply_aimed(verb[0], right, known)):
                    return True
        if any(is_aimed(verb[0], right, known) for verb, _, right in verbs):
            return True
    return False


def find_request(
    line: str, before: str, known: frozenset[str], *, imperatives: bool, is_mail: bool = False
) -> tuple[str, bool] | None:
    """Return the line's request, from its verb or marker on, and whether it has a marker."""
    text = _prose(line)
    for pending, left, right in _matches_in_context(_PENDING, text):
        if not (
            compiled(_NEGATED).search(left)
            or compiled(_NOTHING).match(right)
            or compiled(_PLACEHOLDER).match(right)
            or _is_mention(left, right)
        ):
            return pending[0] + right, True
    # Replies come first wherever they stand in the line: a queue item's id is made from the words after its verb.
    for verb, left, right in _matches_in_context(_REPLY_VERB, text):
        if compiled(_PLACEHOLDER).match(right):
            continue
        if _is_marked(left, right.lstrip()):
            return verb[0] + right, True
        is_to_person = imperatives and verb["aimed"] and is_reply_aimed(verb[0], right, known)
        if is_to_person and _is_command(_lead(verb, left, before)):
            return verb[0] + right, False
    for verb, left, right in _matches_in_context(CUE, text):
        if left.endswith(("-", "/", ".", "_")) and left[-2:-1].isalnum():
            continue
        if not is_aimed(verb[0], right, known) or compiled(_ROUTINE).search(left[-60:] + verb[0] + right):
            continue
        if _is_marked(left, right.lstrip()):
            return verb[0] + right, True
        if not imperatives or (is_mail and re.search(r"\bI\b[^.,;]*$", left)):  # In a mail, "I" is its sender.
            continue
        if verb[0].lower() == "owe":
            left = re.sub(r"(?i)\b(?:i|we|you)(?: (?:still|also|do))* $", "", left)
        if _is_command(_lead(verb, left, before)):
            return verb[0] + right, False
    request = next(_waiting(text, known), "") if imperatives else ""
    return (request, False) if request else None


def _waiting(text: str, known: frozenset[str]) -> Iterator[str]:
    """Yield the statements that a reply is owed, such as "Ana is waiting for a reply" or "haven't replied to Ana"."""
    if not any(clue in text for clue in ("wait", "needs ", "expect", "owed ", "aven")):
        return
    for waiting, left, right in _matches_in_context(_WAITING, text):
        subject = compiled(_CLAUSE_END).split(left)[-1].strip()
        if is_waiting_person(subject, known):
            yield subject + waiting[0] + right
    for unanswered, left, right in _matches_in_context(_UNANSWERED, text):
        if not re.search(r"\w", compiled(_CLAUSE_END).split(left)[-1]) and is_reply_aimed("get back to", right, known):
            yield unanswered[0] + right


def _matches_in_context(pattern: str, text: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Yield each match with the text on both sides of it, skipping exact repeats."""
    seen = set()
    for found in compiled(pattern).finditer(text):
        start, end = found.span()
        left, right = text[max(0, start - _CONTEXT) : start], text[end : end + _CONTEXT]
        if (surroundings := hash((left, found[0], right))) not in seen:
            seen.add(surroundings)
            yield found, left, right


def _lead(verb: re.Match[str], left: str, before: str) -> str:
    """Return the text before a verb, with the line above if the sentence began there."""
    is_wrapped = verb[0].islower() and verb.start() < _CONTEXT and re.search(r"\w$", before[-1:]) and " " in before
    return f"{plain(before[-_CONTEXT:])} {left}" if is_wrapped else left


def _is_mention(left: str, right: str) -> bool:
    """Whether a marker is talked about, as in "the PENDING REPLY badge", and not used."""
    follows = re.match(r" ([a-z]+)\b", right)
    is_in_a_phrase = (
        re.search(r"(?i)\b(?:the|an?|state|status|label) $", left) and follows and follows[1] not in AFTER_NAME
    )
    return bool(is_in_a_phrase or compiled(_ABOUT_MARKERS).search(left[-25:] + " " + right[:12]) or left.endswith("'"))


def _is_marked(left: str, right: str) -> bool:
    markers = list(compiled(_MARKER).finditer(left))
    if not markers or compiled(_GENERIC).match(right):
        return False
    ahead, between = left[: markers[-1].start()], left[markers[-1].end() :]
    return (
        bool(compiled(_MARKER_LEAD).search(between[-30:]))
        # "TODO: teach the bot to respond" is not ours to answer.
        and not re.search(r"(?i)\b(?:the|a|it|them|how|when|whether) (?:\w+ ){0,2}(?:to|should|must) $", between)
        and not compiled(_NEGATED).search(ahead[-12:])
        and not compiled(_NEGATED).search(compiled(_REMINDER).sub("", between))
        and not compiled(_ABOUT_MARKERS).search(ahead[-25:] + between[:12])
        and not ahead.endswith("'")
    )


def _is_command(left: str) -> bool:
    """Whether a verb after this text is an imperative, and not something told, denied or supposed."""
    ends = list(compiled(_CLAUSE_END).finditer(left))
    if ends and compiled(_EXAMPLE_LABEL).search(left[: ends[-1].start()]):
        return False
    clause = left[ends[-1].end() :] if ends else left
    lead_in = compiled(_LEAD_IN).search(clause[-80:])
    lead = lead_in[0] if lead_in else ""
    head = clause.removesuffix(lead).replace(BLANK, "x").strip()
    if re.search(r"(?i)(?:for (?:example|instance)|e\.g\.),?$", head) or re.search(r"(?i)\bshould (?:i|we)\b", lead):
        return False
    if compiled(_NEGATED).search(compiled(_REMINDER).sub("", lead)) or (
        compiled(_OURSELVES).search(lead) and not compiled(_OBLIGED).search(lead)
    ):
        return False
    if not re.search(r"[^\W\d_]", compiled(_TAG).sub("", head)):
        return not head.endswith(("'", "‘"))
    if compiled(_CONDITION).match(head) and (head.endswith(",") or lead.split()[:1] in (["please"], ["then"])):
        return True
    if (
        compiled(_AFTER_A_FACT).match(head)
        and (head.endswith(",") or lead.lower().startswith("so"))
        and "and" not in lead
    ):
        return True
    if not lead and compiled(_TIME_CLAUSE).match(head):
        return True
    if compiled(_OURSELVES).search(lead) or "please" in lead.lower():
        return head.endswith(",") or lead.split()[0].lower() in ("and", "so", "but", "please")
    is_next_step = head.endswith((",", "&", "+")) or lead.lower().split()[:1] in (["and"], ["then"])
    # The words after "check" or "confirm" are ignored, so that "Confirm the fix is live, then reply" is a command.
    return is_next_step and not compiled(_STATEMENT).search(
        re.sub(r"(?i)\b(check|confirm|verify|ensure|wait|sure)\b.*", r"\1", head) + " "
    )
