"""Handoffs in everyday words. The cases are model-written and model-labelled."""

import pytest

from gptme_ambient import pending_handoffs

OWED = """
Call Tom back
Call back Ingrid about the boiler
Call Mum on Sunday
call dad re: the car
Phone the dentist to move Thursday's appointment
Ring Aunt Meg about Christmas
Give Rafael a call before noon
Give the plumber a ring
Return Helga's call
Email Priya about the invoice
Email Priya the revised deck
email priya about the invoice
E-mail Dr. Nakamura the scan results
Email the signed lease to the landlord
Email my accountant about the Q3 return
Email the client about the delay
Email Ana's lawyer
Email jo.park@example.org with the new dates
Drop Wen a line about the offsite
Shoot Marco a quick email
Text Sam the door code
text sam back
Text my sister about the flights
DM @quillfox about the broken link
Message Oluwaseun on Slack about the rota
Slack Jonas the dashboard link
Ping Erik when the PR is ready
Ping @lena-k for a review
ping jonas re the failing build
Nudge Farid about the overdue review
Chase the electrician for the certificate
Chase up Bea about the PO
Chase the invoice with Gudrun
Ask Erik about the budget
Ask Erik whether we can drop Python 3.9
Ask Sarah Jenkins for the keys
ask marco if he has the logs
Ask my manager for Friday off
Ask the maintainer why the PR was closed
Ask Ana's opinion on the name
Ask Claude Dubois about the lease
Write back to Hiro
Write Nadia back about the flat
Write to Prof. Lind about the reference
Write a thank-you note to Grandma
Write Carla an email about the refund
Draft a reply to Henrik
Let Dana know that the deploy is done
Let Dana and Bo know
let dana know the date moved
Let the landlord know about the leak
Let @ops_owl42 know once it is merged
Tell Yusuf that the meeting moved
Tell Yusuf I'm running late
Tell Mei we're going with option B
Inform Mr. Okafor of the new date
Notify Beatriz once the migration finishes
Update Karim on the rollout
Give Karim an update on the rollout
Keep Lotte posted on the visa
Loop in Anika on the pricing thread
Loop Anika in before we sign
Discuss with Erik about the next priorities
Discuss the roadmap with Erik
Talk to Giulia about the contract
Speak with the letting agent about the deposit
Talk through the plan with Imran
Check with Noor whether Tuesday works
Check in with Pavel about onboarding
Check the dates with Noor first
Double-check the address with Mrs. Alvarez
Confirm with Tekla that the room is booked
Confirm the headcount with the caterer
Clarify scope with Dmitri
Raise the budget overrun with Fiona
Go over the numbers with my bookkeeper
Run the draft by Selin
Sync with Arjun on the launch plan
Catch up with Leonie about the hiring loop
Touch base with Kwame next week
Circle back with Zoë on pricing
Reach out to Mateo about the talk
Get in touch with the surveyor
Get back to the recruiter by Friday
Report back to Astrid with the findings
Close the loop with Ravi
Follow up with the landlord
Follow up with the vendor about the quote
Follow up on the refund with Chiara
Reply to the landlord
Reply to the reviewer's comments
Reply to the email from Joanna
Reply on the issue to @pixelmoth
Answer Ravi's question about seat counts
Answer the question from Odile
Answer Tomas
Send Lucia the pricing options
Send Lucia feedback on her draft
Send Lucia Q3 numbers
send priya the slides
Send the slides to Lucia
Send the link to the recording to Björn
Send a reminder to the tenant about the rent
Send `report.pdf` to Ana
Send v2.1 of the spec to Ana
Forward the receipt to my accountant
Forward to Hassan for approval
Share the notes with Émile
Pass the feedback on to Wanjiru
Hand the keys over to Gustav
Escalate to Miriam if there is no fix by noon
Get sign-off from Helen on the copy
Thank Aiko for the intro
Say thanks to Bruno
Congratulate Ximena on the new job
Apologise to Victor for the mix-up
Remind Felix about the timesheet
Remind Felix to send the contract
Invite Thandiwe to the retro
Contact Agata regarding the translation
Walk Isak through the new setup
Owe Linnea a reply
I still owe Linnea an answer about the dates
We owe Bashir a response
Greta is still waiting for a reply about the venue
Odile is waiting to hear back
Need to call the vet tomorrow
I should really email Carmen
Don't forget to thank Bertil
Before Friday ask Conrad about parking
Fix the typo, then ping Salma
Once CI is green, let Arvid know
Next action: ask Maja about the logo
Can you send Stefan the floor plan?
**Email** [[people/ana-ruiz]] about the desk
CALL TOM BACK
Email 王伟 about the licence
[ ] Reply to Tekla about the ❌ in CI
Reply to Tekla about the ❌ in CI
[ ] Tell Bo that CI is ✅
Ask Bo why the job shows ❌
Ring the vet back about Biscuit's bloodwork
Call Tom 555-0134 about the roof
Call Priya back re: offer
Ask Grace if the room is free
Ask April for the forms
Tell Hannah tests pass now
Text Joe address
Ping Ines again tomorrow
Ping the on-call engineer about the alert
Let Amir and the team know
Let my manager know I'm out Friday
Tell the customer that the refund is on its way
Send the revised quote to the client
Send over the deck to Olga
Send a thank-you note to Mrs. Kim
Send the Q3 report (PDF) to Olga
Send the landlord photos of the leak
Forward Ana's email to Bo
Follow up with Sam in Finance about the PO
Email Sam (Acme) about renewal
Respond to the organizer about dietary needs
Get back to Sam
Check w/ Sam on budget
Check with the client whether the date holds
Confirm Friday's slot with Dr. Osei
Discuss pricing w/ Erik
Sync with Dana re: roadmap
Update Dana on where things stand
Give Dana feedback on the essay
Give Dana a heads-up about the outage
Still owe Dana a call
Dana is waiting on my answer
Haven't gotten back to Dana yet
Remind Dad to take the car in
Thank the neighbour for watering the plants
Chase the supplier about the late delivery
Set up a call with Dana about the audit
Must ask Ewa about the keys
Urgent - call Ewa
After the deploy ping Ewa
If it fails again, email Ewa
We need to check with Ewa before merging
Need to get back to Ewa
Go ask Ewa
Try calling Ewa again
Leave Ewa a voicemail
Ask Nguyen Van An about the lease
Email DeShawn the photos
Ask Ewa to review PR #12
WhatsApp Ewa the photos
Answer @ewa on the issue
Email the hiring manager
Call the plumber back
Call Mom and Dad
Finish the report and email it to Ewa
The invoice is overdue, chase Ewa
Ask Erik Bjäreholt about it
Get Ewa's sign-off on the budget
""".strip().split("\n")

NOT_OWED = """
Call parse() before validate()
Call Parse() on the input
Call `Tom` back
Call the API with a fresh token
Call Initialize before Run
Call Stripe to create the charge
Call it Atlas for now
Call back into the host on exit
Call with Ana went well
Call Stack is too deep
Ping the gateway
Ping 10.0.0.1 from the pod
Ping Redis before each job
Ping Hermes (the staging box)
Ping db-primary every minute
Ping @backend-team about the freeze
Ping @acme/reviewers
Ping @here
Ask Claude to summarise the thread
Ask Claude Code about the diff
Ask GPT-4 for a second opinion
Ask Ollama for embeddings
Ask the model whether it is sure
Ask the agent about its plan
Ask the user for confirmation before deleting
Ask the team about the offsite
Ask around about a dentist
Ask for help when stuck
Tell Vite to ignore the folder
Tell the compiler to inline it
Tell everyone about the launch
Let the team know
Let users know about the outage
Let Kubernetes know the pod is ready
Let the client know when the stream ends
Let Ana decide
Notify the user when the export is ready
Notify subscribers of the change
Notify Sentry on every crash
Email the customer when the order ships
Email Ana automatically on failure
Email notifications are broken
Email Templates
Email verification flow
Email from Ana about the lease
Email to Ana bounced
Email team@example.org about the freeze
Message Queue cleanup
Message Bus: add retries
Text wrapping in tables
Text Rendering
Contact Form validation
Phone Number field is too short
Send the token to the client
Send metrics to Datadog
Send traces to Zeus
Send the parcel to Berlin
Send the newsletter to subscribers
Send the report to Finance
Send SIGTERM to the worker
Send Zabbix alerts to the channel
Send Ana's report to the printer
Forward port 8080 to Atlas
Forward logs to Loki
Share the doc with the team
Check with curl that the port is open
Check with Legal about the clause
Check compatibility with Zig
Confirm with Valgrind that the leak is gone
Sync with Dropbox on startup
Sync with upstream
Discuss with the team
Discuss trade-offs in the design doc
Talk to Postgres over TLS
Talk with Ana about the lease was useful
Write to Disk
Write back to the cache
Write tests for Ana's parser
Update Ana's laptop
Update Zod to the latest version
Give Claude more context
Give Ana access to the repo
Answer FAQs in the README
Answer questions on the forum
Thank contributors in the release notes
Thanks to Ana for the fix
Remind me to water the plants
Remind users to rotate their keys
Chase down the memory leak
Reach out to potential customers
Get back to work on the parser
Circle back to the caching idea
Run the tests by Friday
Called Tom back
Emailed Priya about the invoice
Already asked Erik about it
I had to call Tom twice
Sent Lucia the deck
Bo will email Priya
Bo to call the landlord
Bo needs to ask Erik
Bo owes Linnea a reply
Bo said he would let Dana know
Waiting for Bo to ping Erik
Waiting for Ana to call back
Ana is waiting for a reply from the bank
The server is waiting for a response
Don't email Priya yet
No need to call Tom back
Never ping Erik at night
We decided not to tell Yusuf
Should we ask Erik?
The bot should ping Erik when a build fails
The script will parse the log and email Ana
Make the job retry and notify Ana
Users can message Ana from the profile page
Example: ask Erik about the budget
Email {name} about {topic}
[x] Call Tom back
Call Tom back ✅
❌ Call Tom back
Call Tom back ✅ 2026-06-01
[ ] Call Tom back ✅ done
Call Tom back (done)
DONE Call Tom back
~~Email Priya~~
Call Foo from the main loop
Call Twilio's API
Call the manager class from the CLI
Ask the reviewer model for a score
Ask Sonnet to draft it
Ask Stack Overflow
Ask the maintainers about the flag
Ask Support about the limit
Ping Uptime Kuma every 60s
Ping staging before the demo
Notify the owner when a job fails
Email the candidate when their status changes
Send a welcome email to the customer after signup
Send the build to TestFlight
Send the invoice to Accounts Payable
Send feedback to Anthropic
Send the form to HMRC
Tell Nginx to reload
Tell Jest to skip it
Check with Lighthouse
Confirm with Procurement
Talk to Home Assistant over MQTT
Share state with Redux
Discuss with stakeholders
Message Passing between actors
Call Graph is slow
Call Tom back — no longer needed
Bo has to call Ana and tell Cy
Bo promised to call Ana
Yesterday I had to email Ana and call Bo
Didn't need to ask Ana
Don't call Ana, email Bo, or ping Cy
People usually ask Ana
We usually ask Ana
Add a button to email Ana
If the user asks, tell the user the version
Sync with Ana - notes from Tuesday
Email to Ana sent
Text from Mum about dinner
Show HN post
Ring Buffer overflow
Contact Us page
Call Center metrics
Hand off to Codex
Reply to the ticket
Follow up with a benchmark
Call Delta about the refund
Remind myself to stretch
Update Django on the server
""".strip().split("\n")


@pytest.mark.parametrize("line", OWED)
def test_owed(workspace, write, line):
    write("tasks/a.md", f"# Work\n\n- {line}\n")
    assert [item.line for item in pending_handoffs(workspace)] == [3]


@pytest.mark.parametrize("line", NOT_OWED)
def test_not_owed(workspace, write, line):
    write("tasks/a.md", f"# Work\n\n- {line}\n")
    assert pending_handoffs(workspace) == []


def test_a_journal_needs_a_marker_and_a_person(workspace, write):
    write("journal/today.md", "- Call Tom back\n- TODO: call Tom back\n- TODO: call parse() first\n- Ana needs a reply")
    assert [item.line for item in pending_handoffs(workspace)] == [2]


def test_what_the_sender_of_a_mail_must_do_is_not_ours(workspace, write):
    write("email/inbox/a.md", "From: bo@example.org\n\nI need to call Tom.\nPlease call Ana.")
    assert [item.line for item in pending_handoffs(workspace)] == [4]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("- Steps:\n\n      Call Tom back", 0),
        ("- Steps:\n\n    Call Tom back", 1),
        ("- ```\n  make\n\nCall Tom back", 1),
        ("<details>\n```\nCall Tom back\n```\n</details>", 0),
        ("<script>\n\nCall Tom back\n</script>", 0),
        ("<div>\n    <p>Call Tom back</p>\n</div>", 1),
        ("> She wrote this.\nCall Tom back", 0),
        ("Completed\n---------\n\n- Call Tom back", 0),
        ("Call Tom back\n===", 0),
        ("Call Tom back\n--\nBo", 1),
    ],
)
def test_markdown_structure(workspace, write, text, count):
    write("tasks/a.md", text)
    assert len(pending_handoffs(workspace)) == count
