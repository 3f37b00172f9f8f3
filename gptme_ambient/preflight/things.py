"""Words that may have a capital and still name no person."""

from .vocabulary import words

# These nouns are in the singular.
THINGS = words(
    """
    access account accounting action activity adapter address admin advertising agency agent airline alarm alert
    alias analysis analytics announcement api app applicant application apply approach architecture archive area
    argument array assessment assistant association attachment attendee audience audit auth author authority
    automation backend backlog backup bank batch benchmark billing board body bot box branch bridge broker browser
    bucket budget buffer bug build builder bus button cache calendar call callback campaign candidate capital card
    care case catalog center centre change channel chart chat check checklist class classifier cleanup click client
    clinic close cloud cluster co code collector college command comment commit committee community company compiler
    complaint compliance component config connect connector console constructor consulting contact container content
    context contributor control controller copy corp council count coverage crash crew criticism cron customer
    daemon dashboard data database dataset date deck delivery demand department deploy design desk desktop detail
    dev developer device digest directory discussion disk dispatcher display dispose dm doc document domain download
    draft driver editor email endpoint energy engine engineering enquiry entry environment error escalation event
    everybody everyone example execute executor export extension facility failure family feature feed feedback field
    file filter finance finding firewall fix flow flush folk follower form format forum foundation framework
    frontend function gateway generator gmbh goal graph group guide handler header health helpdesk helper history
    holding hook hospital host hotel hr human image import inbox inc incident index info init initialize input
    inquiry instance institute insurance integration interface internet interrupt investor invite invoice invoke
    issue item job journal kernel key lab label landlord layer layout lead leadership learning legal length lesson
    letter level library limit link linter list listener llc load loader localhost log logger logic login loop ltd
    machine mail main maintainer management manager manifest map marketing master media meeting member memory
    mention menu message method metric middleware migration milestone mobile mode model module monitor monitoring
    network newsletter node note notice notification number object offer office op open operation option
    orchestrator order origin outage output overview owner package page panel parent parse parser part participant
    partner password patch path pattern payload payment payroll people pharmacy phase ping pipeline plan planner
    platform plugin policy poll pool port portal post pr press preview primary printer priority probe process
    processor procurement prod product production profile program project prompt proposal prospect protocol provider
    proxy public qa quality query question queue quote range rating reader readme record recruiter refresh registry
    release remote render replica reply repo report reporter repository request research reset resolver resource
    response rest restaurant result review reviewer roadmap root round route router rule run runner runtime sale
    sandbox save scheduler schema school scope screen script search secondary section security self sender server
    service session setting setup sheet shell shop signal site size skill slice socket solution source spec sponsor
    sprint squad staff stage staging stakeholder standby start state status step stop storage store story strategy
    stream string structure studio style subagent subject subscriber suggestion summary supervisor supplier support
    survey sync syntax system table target task team technology telemetry template terminal test text thread threat
    ticket tier time timeout timer title token tool topic trace tracker traffic transport tree trigger tweet type
    university update upload upstream usage user validate validator value vendor venture version view voice
    voicemail volunteer vulnerability warning watchdog watcher web webhook website widget wiki window work worker
    workflow workspace wrapper writer
    """
)

# These are products, models and firms.
PRODUCTS = words(
    """
    acme adobe adyen aetna ahrefs aider airbnb airflow airpods airtable akamai alertmanager alexa algolia alibaba
    allstate alpine amazon amplitude android angular ansible anthropic apache apple arduino argo argocd arxiv asana
    astro atlassian aurora auth0 avis azure babel barclays bard basecamp bash bazel bedrock bigquery bing biome
    bitbucket bitwarden blender bluesky braintree brave brevo bugbot bugsnag buildkite bun caddy calendly canva
    cargo celery ceph chatgpt chroma chrome chromecast chromium circleci clang claude clickhouse clickup cline
    clippy cloudflare cloudfront cloudwatch cmake codecov coderabbit coderabbitai codex cohere coinbase comcast
    confluence consul copilot cortana costco coveralls crowdin cursor cypress dagster databricks datadog debian
    deepl deepseek dell delta deno dependabot dialogflow discord discourse django docker docusign doordash dreamhost
    drone dropbox drupal duckdb dynamo dynatrace ebay eclipse elastic elasticsearch electron ellipsis emacs envoy
    eslint etsy eve-ng eventbrite evernote excel expedia express fable facebook falcon fastly fedex fedora figma
    firebase firefox firestore fivetran flake8 flask flink fluentd flutter forgejo freshdesk gatsby geico gemini
    gemma gerrit ghost git gitea github gitlab glacier gmail godot google gpt gptme gradle grafana grammarly
    graphite graylog greptile grok groq gulp gunicorn hacker haiku haproxy helm heroku hertz hetzner homebrew
    honeycomb hubspot huggingface hulu hyper ikea influx instagram intel intercom istio jaeger java javascript
    jekyll jenkins jest jira jupyter kafka keycloak kibana kimi kindle kinesis klarna klaviyo kotlin kubernetes
    lambda langchain langfuse laravel lidl lighthouse linear linkedin linux llama lobsters logseq logstash loki
    looker lufthansa lyft mailchimp mailgun mandrill markdown marriott mastodon matrix mattermost maven medium
    meilisearch memcached mercurial meta metabase microsoft minio miro mistral mixpanel mixtral mongo monzo mozilla
    mypy mysql nagios namecheap neovim netflix netlify nextcloud nextdoor nexus nginx nix nomad notion npm ntfy
    nuget numpy nvidia obsidian okta ollama openai opencode openrouter opensearch opsgenie opus oracle outlook
    pagerduty pandas pandoc parcel parquet patreon paypal perplexity pinecone pingdom pinterest pip plaid playwright
    plex podman poetry postfix postgres posthog postman postmark prettier prisma prometheus proxmox pulumi puppet
    puppeteer pushover pydantic pylint pyright pytest python qdrant quickbooks quora qwen rabbitmq rails railway
    rancher raycast react reddit redis redshift redux renovate resend revolut roku rollbar rollup ruff rust ryanair
    safari salesforce samsung segment selenium semgrep sendgrid sentry sharepoint shopify siri skype slack snowflake
    snyk solr sonar sonarcloud sonnet sonos spark sphinx splunk spotify spring sqlite square squarespace stack
    starlink statuspage storybook stripe substack supabase svelte swagger synology systemd tableau tailscale
    tailwind tauri teams telegram tempo temporal terraform tesco tesla thanos threads thunderbird tiktok tmux
    todoist tox traefik travis-ci trello trustpilot turbo twilio twitch twitter typeform typescript uber ubuntu
    unity upwork uvicorn vagrant valgrind varnish vault venmo vercel verizon vertex vim visa vite vitest vodafone
    vue walmart warp weaviate webflow webpack whatsapp whisper wikipedia windows windsurf wireshark wise wix
    wordpress workday x xcode xero yahoo yarn yelp youtube zabbix zapier zendesk zig zipkin zod zoho zookeeper zoom
    zotero zsh zulip
    """
)

# These are places, languages and months.
PLACES = words(
    """
    africa america amsterdam asia athens australia austria bangalore barcelona beijing belgium berlin boston brazil
    brussels california canada chicago china chinese copenhagen december denmark dubai dublin edinburgh england
    english europe february finland france frankfurt french german germany greece hamburg helsinki ireland italian
    italy january japan japanese july korea lisbon london madrid manchester march melbourne mexico milan mumbai
    munich netherlands norway november october oregon oslo paris poland portugal prague rome scotland seattle seoul
    september shanghai singapore spain spanish stockholm sweden swedish switzerland texas tokyo toronto vancouver
    vienna warsaw zurich
    """
)
