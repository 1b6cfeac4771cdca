# Tab completion for agent. Load it with: eval "$(agent completion bash)"
# It works in bash 3.2, and without the bash-completion package.
_agent() {
  local kind offer
  COMPREPLY=()
  {
    read -r kind
    while IFS= read -r offer; do COMPREPLY+=("$offer"); done
  } <<<"$(command agent __complete bash -- "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null </dev/null)"
  # With no offers, bash completes file names. Bash 3.2 has no compopt to turn that off.
  [[ $kind == files ]] || compopt +o default 2>/dev/null
  return 0
}
complete -o default -F _agent agent
