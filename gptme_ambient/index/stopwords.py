"""Words that say nothing about a topic."""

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

    aber auch auf das dem den der des ein eine einen fur haben ich ist mit nicht oder sich sind und von warum
    wie wir wird zu avec ce dans de du est et la le les nous ou pas pour pourquoi que qui sur un une como con
    del el en las los para por se una och att det som

    а бы был была были было в во вот все вы да для до его ее если есть же за и из или их к как какая какие
    какой когда ли мне мы на над нам нас не нет но о об он она они от по под почему при про с со так там то
    ты у уже что чтобы это этот я і що це як

    什么 怎么 如何 为什么 我们 你们 他们 这个 那个 一下 可以 已经 没有 问题 上次 之前 어떻 떻게 무엇 니다 습니 세요
    """.split()
)

# Words of greeting, assent and getting to work. A prompt made of these alone has no topic of its own.
SMALL_TALK = """
    active afternoon agent ahead assistant attached autonomous autonomously awesome back begin best bye carry
    check cheers choose complete continue cool cron current daily day described evening execute explain file
    find fine finish follow go going good great hello help hey hi hmm hourly important instructions item job
    keep know later left look loop make mind mistake morning move need next nice night nightly normal ok okay
    pending perfect pick plan priority proceed productive progress prompt queue read ready regular remember
    resume right routine run say scheduled second see select sense session sorry sounds start step stop sure
    take task tell thank thanks thing think time today try unattended useful usual wait wake want work
    workflow yeah yep yes
"""
