"""The kinds of word that tell a person from a thing. No personal name belongs here."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _words("dr mr mrs ms mx miss prof professor doctor sir dame rev judge herr frau mme aunt uncle coach")
NAME_PARTICLES = _words("van von de der den del della da di du la le bin ibn al el ter dos")

# What may come straight after a name. After a product there is usually a noun: "Slack messages".
AFTER_NAME = _words(
    """
    about abt after again and around as asap asking at back because before but by concerning confirming
    early late sometime right quickly briefly urgently immediately individually publicly offline
    directly during explaining first for from here if in later letting next now on once or over per personally
    please privately re regarding saying since so soon telling thanking that then this till to today tomorrow
    tonight until via w when whenever whether which while who with within yet eod
    monday tuesday wednesday thursday friday saturday sunday
    """
)

NOT_NAMES = AFTER_NAME | _words(
    """
    a all an another any anybody anyone both each either every everybody everyone few her him his it its many
    me more most my no nobody none one other others our several some somebody someone something such the
    their them these they those us what whoever you your yourself new open old unread urgent incoming inbound
    pending outstanding latest recent remaining further additional critical important direct public external
    internal failed high low top first second last daily weekly name firstname person people sender recipient
    someone somebody username handle foo bar baz xyz xxx tbd todo placeholder example here channel
    """
)

CROWDS = _words("all channel everyone handle here mention mentions name replies team user username users")

# In the singular.
THINGS = _words(
    """
    account action admin agent alarm alert analysis announcement api app applicant application attendee audit
    author backlog batch benchmark billing board bot bug build call candidate care case change chat check
    cleanup click client code command comment committee community company complaint compliance contact
    contributor crash criticism customer data demand department deploy design dev developer discussion dm doc
    email engineering enquiry error escalation event facility failure feature feedback finance finding fix
    folk follower form forum group health helpdesk hr inbox incident input inquiry interrupt investor invite
    invoice issue item job lead legal letter list load log mail maintainer management manager marketing member
    mention message metric milestone monitoring note notice notification offer op operation order outage owner
    page part participant partner patch payment payroll phase ping plan poll post pr press probe procurement
    product project prompt proposal prospect qa query question queue quote rating recruiter release reply
    report reporter request research response result review reviewer round sale security server service
    session signal slice sponsor sprint staff stage stakeholder step story subscriber suggestion supplier
    support survey system task team test thread threat ticket timeout traffic trigger tweet update upstream
    assessment bank co corp council detail gmbh inc info insurance lab landlord llc ltd office university
    user vendor version voicemail volunteer vulnerability warning webhook work
    """
)

PRODUCTS = _words(
    """
    airtable alertmanager amazon android ansible anthropic apple asana atlassian azure bitbucket bluesky
    bugbot chatgpt chrome circleci claude cloudflare codecov coderabbit coderabbitai codex confluence copilot
    cursor datadog dependabot discord discourse docker dropbox ellipsis eslint facebook figma firebase firefox
    freshdesk gemini git github gitlab gmail google gptme grafana greptile hacker helm heroku hetzner hubspot
    instagram intercom jenkins jira kafka kubernetes linear linkedin linux lobsters mailchimp mastodon matrix
    mattermost microsoft mypy netlify nginx notion openai openrouter opsgenie outlook pagerduty paypal
    playwright postgres prometheus pytest python quora reddit redis renovate ruff rust salesforce sentry
    shopify skype slack snyk sonar sonarcloud stack stripe substack teams telegram terraform tiktok travis-ci
    trello trustpilot twilio twitch twitter valgrind vercel whatsapp windows wireshark x yelp youtube zendesk
    zoom zulip
    """
)
