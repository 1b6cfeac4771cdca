# turnlog's settings. Remove the # before a line to use it. A value is the default unless it is marked "example".
# ${NAME} is replaced by that environment variable, which need only be set when the value is used. For a literal ${, write $${.
# Relative paths start at this file's folder. A duration is written like 90s, 20m, 2h or 1d.
# A command is either a line for the shell or a list of arguments.

# Without a model, the first provider whose usual key variable is set is used.
#model: anthropic/claude-sonnet-5-6    # example
# How hard the model thinks: off, minimal, low, medium, high, xhigh or max. Without this, the provider decides.
#thinking: medium                      # example
# A session is a named conversation. Without this, each git repository has its own, and other folders share "default".
#session: default                      # example: one conversation for all folders
#system_prompt: ""                     # added to the built-in prompt
#prompt_caching: true                  # ask the provider to cache the conversation, which lowers the bill
#theme: auto                           # the chat's colours: auto, dark or light
#notify: true                          # the chat rings when it needs an answer or ends a long turn

# Add a provider of your own here, or change the settings of a built-in one.
#providers:
#  lab:                                # example; name its models as lab/MODEL
#    protocol: chat                    # chat, responses or anthropic
#    base_url: http://127.0.0.1:8000/v1
#    api_key: ${LAB_KEY}               # or a command that prints it: api_key_command: pass show lab
#    headers: {}
#    body: { temperature: 0.2 }        # extra fields for each request; a field set to null is left out
#    context_tokens: 32768             # the model's window; set it if the server cuts long requests silently
#    max_output_tokens: 8192
#    prices:                           # in USD per million tokens; the default is the list price, where that is known
#      my-model: { input: 2, cached: 0.2, cache_write: 2.5, output: 10 }

# null means no limit.
#limits:
#  max_steps: 500                      # rounds of tool calls in a turn; unless you set this, a background turn gets 50
#  max_tokens: null                    # input and output tokens of one turn, with those of its sub-agents
#  max_tokens_per_day: null            # across all sessions and processes
#  max_run_seconds: null               # how long one turn may take
#  request_timeout_seconds: 600        # how long the server may stay silent
#  lock_timeout_seconds: 600           # how long to wait for another turn in the same session
#  tool_output_bytes: 32768            # the model gets the start and end of longer output, and the whole is saved to a file

# The mode says what the agent may do without asking you. In read mode it changes nothing. In ask mode it asks before
# changes and commands. In auto mode it changes files in the working folder and runs sandboxed commands without asking.
#mode: ask

# What sandboxed commands may reach, apart from the working folder.
#sandbox:
#  read: []                            # more folders that they may read
#  write: []                           # more folders that they may change in auto mode
#  env: []                             # variables to pass in although they look like secrets
#  network: false
#  unix_sockets: false

# A rule names a tool, where * matches anything, or all tools with one effect: read, write, external or internal.
# A pattern in parentheses narrows it to certain files, commands or hosts.
# Where several rules match a call, deny wins over ask, and ask wins over allow.
#permissions:
#  allow: [edit_file, "shell(git status*)"]    # example
#  ask: []
#  deny: ["shell(git push*)"]                  # example

# When the conversation reaches trigger_tokens, its older part is shortened. The newest keep_tokens stay whole.
#compaction: { trigger_tokens: 80000, keep_tokens: 20000 }    # or false

# The notes that the agent keeps between sessions. You may add more blocks.
#memory:                               # or false
#  blocks:                             # each limit is in characters
#    memory: { limit: 2200, description: facts and lessons }
#    user: { limit: 1375, description: who you work for }
#    project: { limit: 2200, description: facts about this project only }

#skills: []                            # more folders of skills, apart from each .agents/skills and .claude/skills
#extensions: []                        # modules whose default export is { tools, hooks, policy, delivery }

# Each server has a command or a url. A cwd or an argument that is only a dot stands for the working folder.
#mcp_servers:                          # example; their tools are named mcp__SERVER__TOOL
#  files:
#    command: npx
#    args: [-y, "@modelcontextprotocol/server-filesystem", /srv/notes]
#    env: {}
#    cwd: ~/notes                      # where it starts; the default is this file's folder
#    tools: ["read_*", list_directory] # which of its tools to offer; the default is all of them
#    startup_seconds: 10
#    timeout_seconds: 120              # for one call
#  remote:
#    url: https://example.com/mcp
#    headers: { Authorization: "Bearer ${REMOTE_TOKEN}" }

# Settings for one project, which is a git repository or worktree. A key may also be a working folder outside those.
# A project's lists are added to the general ones, and its other values replace them.
#projects:
#  ~/code/shop:                        # example; it may also have model, sandbox and mcp_servers
#    mode: auto
#    thinking: high
#    system_prompt: Prices are in cents.
#    permissions: { allow: ["shell(git commit*)"] }

# Sub-agents are helpers that the agent can hand a task to. They are off without this key.
#agents:
#  max_agents: 8                       # in one session
#  name_prefix: worker_                # example: gives the id worker_001; by default ids come from the sub-agent's name
#  allowed_tools: [read_file, search_files]    # example; the default is all of the main agent's tools
#  shared_context: { team: payments }  # example; every sub-agent sees it, and templates have it as context
#  auto_spawn: []                      # sub-agents that exist in every session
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

# The heartbeat asks the agent the same question at set times, while `agent watch` runs. It is off without this key.
#heartbeat:                            # example
#  every: 30m                          # or cron: "0 9-17 * * 1-5", with an optional timezone: Europe/Paris
#  prompt: Is any disk over 90% full?
#  session: heartbeat
#  memory: agent                       # which set of notes it uses
#  folder: ~/work                      # its working folder; the default is where the runner was started
#  precheck: df -h                     # its output is added to the prompt; if it fails, the model is not asked
#  allow_actions: false                # while this is false, the agent may only read and take notes

# With this key the model can book later turns for itself, which are called follow-ups.
#followups: { max_delay: 24h, max_pending: 10 }

# The answers of jobs, follow-ups and the heartbeat go to `agent inbox`. They can also go to a command or a webhook.
#delivery:                             # example
#  command: [mail, -s, agent, me]      # gets the text on its stdin
#  webhook: https://example.com/hook   # gets the report as JSON
