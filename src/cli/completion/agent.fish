# Tab completion for agent. Load it with: agent completion fish | source
function __agent_complete
    set -l earlier (commandline --current-process --cut-at-cursor --tokenize)
    set -e earlier[1]
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l word (string unescape -- "$typed")
    set -l lines (command agent __complete fish -- $earlier "$word" 2>/dev/null </dev/null)
    if test "$lines[1]" = files
        # For a command that it does not know, fish offers file names.
        complete --do-complete "__agent_no_such_command $typed"
    else
        string join \n -- $lines[2..]
    end
end
complete --command agent --erase
complete --command agent --no-files --keep-order --arguments '(__agent_complete)'
