"""Which language a text is in, and the words of each that say nothing about a topic."""

from functools import cache
from unicodedata import category, normalize

import tantivy

ENGLISH = "english"

# These are the stop words of English, and of the languages that are recognised by their script.
STOPWORDS = frozenset(
    """
    a about above across after again against all almost along already also although always am among an and
    another any anyone anything are aren around as at be became because become been before being below
    between both but by can cannot could couldn did didn do does doesn doing don done down during each either
    else enough etc even ever every everyone everything few for from further get gets getting got had hadn
    has hasn have haven having he her here hers herself him himself his how however i if in into is isn it its
    itself just least less let ll many may me might more most much must my myself neither never no nor not
    nothing now of off often on once one only onto or other others our ours ourselves out over own per
    perhaps please quite rather re really same several shall she should shouldn since so some someone
    something sometimes still such than that the their theirs them themselves then there therefore these they
    this those though through thus to together too toward towards under until up upon us ve very via was
    wasn we well were weren what whatever when whenever where whereas whether which while who whom whose why
    will with within without would wouldn yet you your yours yourself http https www

    а бы был была были было быть в во вот все вы да дальше делать для до его ее если есть еще же за здесь и из или
    их к как какая какие какой когда кто ли меня мне моей моим мой можно моя мы на над надо нам нас наш не нет но
    ну нужно о об он она они от по под пожалуйста помнишь почему при про с сделать сейчас со так там теперь то тут
    ты у уже чем что чтобы это этим этого этой этом этот я і тепер треба що це цим як

    αυτο για δεν ειναι ενα η θα και με μια μου να ο οι που πρεπει πωσ στο στη στην τα την τησ τι το τον του τωρα
    الان الي التي الذي ان او علي عن في كان كيف لا لماذا ما ماذا مع من هذا هذه هل هو هي يجب
    אבל אני את זה זו כל לא מה עכשיו על עם של
    अब इस और का कि की के को क्या था ने पर में यह से है हैं

    什么 怎么 如何 为什么 我们 你们 他们 这个 那个 一下 可以 已经 没有 问题 上次 之前 어떻 떻게 무엇 니다 습니 세요
    """.split()
)

# These add each language's words for asking, doing, now, again and please to tantivy's lists. Accents are left off.
_MORE_STOPWORDS = {
    "german": "bitte danke eigentlich erinnerst fur gab geht gerade gibt heute konnen mal mussen nochmal nun schon "
    "sollen tun uber wann warum weisst wer wieso wo woran",
    "french": "alors apres aussi avoir ca cela chose comment deja dois doit donc encore est etait ete etre faire fait "
    "faut maintenant merci ou peut peux plait plus pourquoi quand quelque quoi rappelles souviens tout tres",
    "spanish": "acuerdas ahora alli aqui asi bien cual cuando debemos donde entonces favor gracias hace hacemos hacer "
    "luego mas pasa paso podemos puede puedes recuerdas sabes tambien vamos vez",
    "italian": "adesso allora ancora bene bisogna cosa dobbiamo essere fare favore gia grazie ora perche piu poi puoi "
    "qualcosa quando qui ricordi",
    "portuguese": "agora ainda algo aqui assim devemos entao faz fazemos fazer favor lembra nao obrigado onde pode "
    "porque precisamos sobre tambem vamos voce",
    "dutch": "alsjeblieft bedankt eigenlijk even gaan graag hiermee moeten nou waar waarom wanneer we weer weet welke",
    "swedish": "den det gora gor hur maste minns ska tack igen nagot var varfor",
    "danish": "gore gor husker hvordan hvorfor hvornar igen kan lige sa tak",
    "norwegian": "gjore gjor husker igjen ma na noe takk",
    "finnish": "enta kiitos miksi milloin miten muistatko pitaa pitaisi sitten taas tehda tehdaan viela",
    "hungarian": "csinalni csinaljunk ezzel kerlek koszonom mikor",
    "turkish": "ama ben bir biz bu bunu bununla cok da daha de gerek gibi icin ile lutfen mi mu nasil ne neden nerede "
    "olan olarak peki sen simdi su var ve veya ya yapmaliyiz yapmak yok",
    "romanian": "aceasta acest acum asta care ce cand cu cum de din este face facem in la mai nu pe pentru sa se si "
    "sunt trebuie un unde",
    "polish": "ale bo byl bylo co czy dla dlaczego do gdzie jak jest jeszcze juz kiedy mamy mi moim na nie od oraz "
    "po prosze przez sie ta tak tego ten teraz to trzeba tym za ze zrobic",
    "czech": "ale byl bylo co dal do jak jako je jeste jsem jsme jsou kde kdy ktery mame na nebo od po pro proc "
    "prosim se tak ted tim to udelat uz za ze",
}
_WITHOUT_A_LIST = ("turkish", "romanian", "polish", "czech")
_WITHOUT_A_STEMMER = ("polish", "czech")
_SURELY_ENGLISH = frozenset("the and with that this for from you it are have when what".split())
_GLANCE_CHARS, _SAMPLE_CHARS = 350, 1200
_TO_SPACES = str.maketrans(dict.fromkeys("!\"'’(),.:;?¿¡«»*#", " "))
_UNDECOMPOSED = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "ё": "е", "ى": "ي", "ٱ": "ا", "ـ": ""}


@cache
def _analyzer(kind: str, language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(getattr(tantivy.Filter, kind)(language)).build()


@cache
def _more_stopwords(language: str) -> frozenset[str]:
    return frozenset(_MORE_STOPWORDS[language].split())


def is_stopword(word: str, language: str) -> bool:
    """Whether a word in lower case, with or without its accents, is a stop word of a language other than English."""
    if without_accents(word) in _more_stopwords(language):
        return True
    return language not in _WITHOUT_A_LIST and not _analyzer("stopword", language).analyze(word)


def language_of(text: str) -> str:
    """Find the language with the most function words in the text's opening. One such word proves nothing."""
    # Most English shows itself in its first words, and splitting the whole sample is a twentieth of a build.
    if len(_SURELY_ENGLISH.intersection(text[:_GLANCE_CHARS].split()[:-1])) > 1:
        return ENGLISH
    sample = text[:_SAMPLE_CHARS].lower()
    if len(_SURELY_ENGLISH.intersection(sample.split())) > 1:
        return ENGLISH
    words = set(sample.translate(_TO_SPACES).split())
    short = [word for word in words if word.isalpha() and len(word) < 12 and word[0] < "\u0250"]
    spaced, bare = " ".join(short), set(map(without_accents, short))
    best, most = ENGLISH, max(1, len(words & STOPWORDS))
    for language in _MORE_STOPWORDS if len(short) > most else ():
        kept = short if language in _WITHOUT_A_LIST else _analyzer("stopword", language).analyze(spaced)
        found = {without_accents(word) for word in set(short).difference(kept)} | (bare & _more_stopwords(language))
        # Flags, variables and abbreviations spell another language's function words by chance.
        if sum(len(word) > 1 for word in found) > max(most, len(short) / 8):
            best, most = language, sum(len(word) > 1 for word in found)
    return best


def stem(word: str, language: str) -> str:
    if word[0] >= "\u0370":
        scripts = (("\u0400", "greek"), ("\u0530", "russian"), ("\u0600", ""), ("\u0700", "arabic"))
        language = next((name for end, name in scripts if word[0] < end), "tamil" * ("\u0b80" <= word < "\u0c00"))
    if not language or language in _WITHOUT_A_STEMMER:
        return word
    return "".join(_analyzer("stemmer", language).analyze(word)) or word


def without_accents(text: str) -> str:
    return text if text.isascii() else "".join(map(_without_accent, text))


@cache
def _without_accent(character: str) -> str:
    if character in _UNDECOMPOSED:
        return _UNDECOMPOSED[character]
    # й is a letter of its own, and past Arabic the marks are vowels that are always written.
    if "\u0400" <= character < "\u0500" or "\u0700" <= character < "\u1e00":
        return character
    return "".join(part for part in normalize("NFD", character) if category(part) != "Mn")
