"""The kinds of word that tell a person from a thing. No personal name belongs here."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = words(
    """
    aunt auntie brother capt captain coach councillor cousin dame dean doctor dr father frau grandma grandpa herr
    imam judge madame miss mme monsieur mr mrs ms mx nurse officer pastor prof professor rabbi rev reverend senator
    señor señora sgt sir sister sra uncle
    """
)
NAME_PARTICLES = words("van von de der den del della da di du la le bin ibn al el ter dos")

# These words may come straight after a name. After a product there is usually a noun, as in "Slack messages".
AFTER_NAME = words(
    """
    about abt after again and around as asap asking at back because before but by concerning confirming
    early late sometime right quickly briefly urgently immediately individually publicly offline
    directly during explaining first for from here if in later letting next now on once or over per personally
    please privately re regarding saying since so soon telling thanking that then this till to today tomorrow
    tonight until via w when whenever whether which while who with within yet eod
    monday tuesday wednesday thursday friday saturday sunday
    """
)

NOT_NAMES = AFTER_NAME | words(
    """
    a additional all an another any anybody anyone bar baz both channel critical daily direct each either every
    everybody everyone example external failed few first firstname foo further handle her here high him his
    important inbound incoming internal it its last latest low many me more most my myself name new no nobody none
    old one open other others our ourselves outstanding pending people person placeholder public recent recipient
    remaining second sender several some somebody someone something such tbd the their them these they those todo
    top unread urgent us username weekly what whoever xxx xyz you your yourself
    """
)

# These words start a second object or a clause, as in "send Ana the deck" and "tell Ana we agree".
OPENERS = words(
    """
    a afterwards ahead all also an another any anyway as-is beforehand both cc formally fri gently happy he he's
    hello her hi his how i i'd i'll i'm i've informally instead it it's its just last mon my no not off one only our
    plus politely promptly properly sat separately she she's shortly some sorry straight thanks that the their there
    there's these they they're this those three through thu thur thurs today's tomorrow's too towards tue tues two
    unless up we we'll we're we've wed what where why yes yesterday's you your
    """
)

# These need no article.
KIN = words(
    """
    aunt auntie boss boyfriend brother brother-in-law cousin dad daddy daughter daughter-in-law father father-in-law
    fiancé fiancée girlfriend godfather godmother gran grandad granddad granddaughter grandfather grandma
    grandmother grandpa grandson granny husband landlady landlord mama mom mommy mother mother-in-law mum mummy nan
    nana nephew niece papa sis sister sister-in-law son son-in-law spouse stepdad stepfather stepmom stepmother
    stepmum uncle wife
    """
)

# After "the", "my" or "our", each of these is one human being.
ROLES = KIN | words(
    """
    accountant adjuster adviser advisor analyst applicant architect artist assessor attorney auditor author
    babysitter baker banker barber barrister bookkeeper bride builder buyer candidate carer caretaker carpenter
    caterer ceo cfo chair chairman chairperson chairwoman chef childminder ciso cleaner clerk co-author co-founder
    co-worker coach coauthor cofounder colleague concierge consultant contractor contributor coo copywriter counsel
    counsellor counselor courier coworker cto curator dean decorator dentist designer dietitian director doctor
    donor electrician employer engineer examiner flatmate florist founder freelancer friend gardener gp groom guy
    hairdresser handyman headteacher housemate illustrator inspector instructor intern interviewer investor janitor
    joiner journalist lady lawyer lecturer librarian locksmith maintainer man mechanic mentee mentor midwife nanny
    neighbor neighbour notary nurse officer optician organiser organizer paediatrician painter paralegal pastor
    pediatrician pharmacist photographer physician physio physiotherapist plasterer plumber postdoc president priest
    professor proofreader realtor receptionist recruiter referee registrar rep reporter representative researcher
    reviewer roofer roommate secretary seller sitter solicitor speaker specialist student submitter superintendent
    surgeon surveyor tailor teacher teammate technician therapist trainer translator treasurer tutor vet
    veterinarian vicar videographer vp woman
    """
)

# These are also programs or firms, or stand for anyone in a specification.
DOUBTFUL_ROLES = words(
    """
    admin administrator assistant broker client contact coordinator customer developer driver editor guest host
    installer lead manager moderator operator owner partner planner pm principal producer publisher requester
    sponsor supervisor supplier tenant vendor
    """
)

# Before a doubtful role or "agent", these show that it is a person, as in "the letting agent".
TRADES = words(
    """
    account bank booking building case engineering estate event hiring hr insurance landlord leasing letting
    lettings line literary mortgage office product programme project property sales tax team tech travel venue
    wedding
    """
)

# These are the things that a person sends or is asked for, in the singular.
MESSAGES = words(
    """
    advice answer approval ask call comment complaint concern dm e-mail email enquiry feedback go-ahead input
    inquiry invitation invite letter mail message note offer ok okay opinion permission ping point proposal query
    question reply request response review sign-off signoff suggestion take text thought view voicemail
    """
)

CROWDS = words(
    """
    admins all announce channel core developers devs engineering everybody everyone group handle here list
    maintainers mention mentions name on-call oncall replies reviewers staff team user username users
    """
)
