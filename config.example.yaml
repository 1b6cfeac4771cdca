# turnlog's settings. Remove the # before a line to use it. Values are the defaults unless they say "example".
# ${NAME} is an environment variable, needed only once the value is used; $${ is a literal ${.
# Relative paths start at this file. Durations take s, m, h and d. A command is a shell line or a list of arguments.

# Unset: the first provider whose usual key variable is set.
#model: anthropic/claude-sonnet-5-6    # example
# off, minimal, low, medium, high, xhigh or max. Unset: the provider's own default.
#thinking: medium                      # example
# Unset: each project has a session of its own, and outside any it is "default".
#session: default                      # example: one conversation for all folders
#system_prompt: ""                     # added to the built-in prompt
#prompt_caching: true
#theme: auto                           # the chat's colours: auto, dark or light
#notify: true                          # the chat rings when it needs an answer or ends a long turn

# Adds to, or overrides, the built-in providers.
#providers:
#  lab:                                # example; use it as lab/MODEL
#    protocol: chat                    # chat, responses or anthropic
#    base_url: http://127.0.0.1:8000/v1
#    api_key: ${LAB_KEY}               # or api_key_command: pass show lab
#    headers: {}
#    body: { temperature: 0.2 }        # extra request fields; null removes one of ours
#    context_tokens: 32768             # trim before sending, for servers that truncate silently
#    max_output_tokens: 8192
#    prices:                           # USD per million tokens; unset: the list price, if known
#      my-model: { input: 2, cached: 0.2, cache_write: 2.5, output: 10 }

#limits:
#  max_steps: 500                      # tool rounds in a turn; unset, a background turn gets 50
#  max_tokens: null                    # input and output of all a turn's requests, sub-agents included
#  max_tokens_per_day: null            # across all sessions and processes
#  max_run_seconds: null
#  request_timeout_seconds: 600        # silence from the server
#  lock_timeout_seconds: 600
#  tool_output_bytes: 32768            # more than this goes to a file

# read: nothing changes. ask: changes and commands ask. auto: changes in the working folder and sandboxed commands do not.
#mode: ask

# What commands may reach in the sandbox, beside the working folder.
#sandbox:
#  read: []                            # more folders that they may read
#  write: []                           # more that they may change in auto mode
#  env: []                             # variables to pass in although they look like secrets
#  network: false
#  unix_sockets: false

# A rule is an effect (read, write, external, internal), a tool name (* allowed), or tool(pattern). deny beats ask beats allow.
#permissions:
#  allow: [edit_file, "shell(git status*)"]    # example
#  ask: []
#  deny: ["shell(git push*)"]                  # example

#compaction: { trigger_tokens: 80000, keep_tokens: 20000 }    # or false
#memory:                               # or false
#  blocks:                             # limits count characters; more blocks may be added
#    memory: { limit: 2200, description: facts and lessons }
#    user: { limit: 1375, description: who you work for }
#    project: { limit: 2200, description: facts about this project only }
#skills: []                            # more folders, beside .agents/skills and ~/.agents/skills
#extensions: []                        # modules whose default export is { tools, hooks, policy, delivery }

#mcp_servers:                          # example; their tools are named mcp__SERVER__TOOL
#  files:
#    command: npx
#    args: [-y, "@modelcontextprotocol/server-filesystem", /srv/notes]
#    env: {}
#    cwd: ~/notes                      # where it starts; unset: this file's folder; . is the working folder, in args too
#    tools: ["read_*", list_directory] # which of its tools to offer; unset: all
#    startup_seconds: 10
#    timeout_seconds: 120              # for one call
#  remote:
#    url: https://example.com/mcp
#    headers: { Authorization: "Bearer ${REMOTE_TOKEN}" }

# Settings for one project: a git repository or worktree, or a working folder outside any. Lists add to the general ones.
#projects:
#  ~/code/shop:                        # example; it may also have model, sandbox and mcp_servers
#    mode: auto
#    thinking: high
#    system_prompt: Prices are in cents.
#    permissions: { allow: ["shell(git commit*)"] }

# Sub-agents are off without this key.
#agents:
#  max_agents: 8                       # in one session
#  name_prefix: worker_                # example: ids worker_001, ...; unset: the spec's name
#  allowed_tools: [read_file, search_files]    # example; unset: whatever the parent has
#  shared_context: { team: payments }  # example; every sub-agent sees it, and templates have it as context
#  auto_spawn: []                      # specs that exist in every session
#  templates:                          # examples; each is inline, or the path of a YAML file
#    reviewer:
#      name: "{{ area }} reviewer"
#      description: Reviews one area of the code for bugs.
#      variables: { area: The folder or topic to review }
#      system_prompt: >
#        You review {{ area }} for the {{ context.team | default("development") }} team. Read the code before you
#        judge it. Report real faults only, worst first, each with its file and line and a way to mend it.
#      tools: [read_file, search_files]
#    researcher:
#      name: "{{ topic }} researcher"
#      description: Finds out how something works in this folder, without filling your own context.
#      variables: { topic: What to look into, length: "Optional: how long the report may be" }
#      system_prompt: >
#        You find out how {{ topic }} works by searching and reading. Answer in {{ length | default("ten lines") }}
#        at most, name the files that you relied on, and say what you could not find.
#      tools: [read_file, search_files]
#      thinking: low
#      max_steps: 20

# The heartbeat is off without this key. agent watch runs it.
#heartbeat:                            # example
#  every: 30m                          # or cron: "0 9-17 * * 1-5", with an optional timezone: Europe/Paris
#  prompt: Is any disk over 90% full?
#  session: heartbeat
#  memory: agent                       # the memory scope
#  folder: ~/work                      # example; unset: where the runner was started
#  precheck: df -h                     # its output joins the prompt; a non-zero exit skips the beat
#  allow_actions: false                # false: a beat may look and take notes, but not act

# With this key the agent can book its own later turns.
#followups: { max_delay: 24h, max_pending: 10 }

# Where background turns report, beside the inbox.
#delivery:                             # example
#  command: [mail, -s, agent, me]      # gets the text on its stdin
#  webhook: https://example.com/hook   # gets the item as JSON
