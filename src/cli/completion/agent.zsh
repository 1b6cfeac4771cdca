#compdef agent
# Tab completion for agent. Load it, after compinit, with: source <(agent completion zsh)
_agent() {
  local -a lines offers
  lines=("${(@f)$(command agent __complete zsh -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null </dev/null)}")
  offers=("${(@)lines[2,-1]}")
  # In --option=value, only the value is completed.
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  if [[ $lines[1] == files ]]; then
    _files
  else
    _describe agent offers
  fi
}

# From a folder in $fpath, this file is itself the function that the first Tab calls.
if [[ $funcstack[1] == _agent ]]; then
  _agent "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
  compdef _agent agent
fi
