#!/bin/sh
# git, in a sandbox that does not show every tracked file. git would fail on those files, or take them for deleted.
# So the commands that look at the work tree get a copy of the index in which they count as unchanged.
git=${SANDBOX_GIT:-/usr/bin/git}

# Prints the work tree's root, if the arguments are those of such a command.
root_for() {
  left=$#
  while [ "$left" -gt 0 ]; do
    case $1 in
      -C | -c) [ "$left" -gt 1 ] || return 1; set -- "$@" "$1" "$2"; shift 2; left=$((left - 2)) ;;
      --git-dir* | --work-tree*) return 1 ;;
      -*) set -- "$@" "$1"; shift; left=$((left - 1)) ;;
      status | diff | diff-files | diff-index | describe | ls-files) shift "$left"; "$git" "$@" rev-parse --show-toplevel; return ;;
      *) return 1 ;;
    esac
  done
  return 1
}

unseen() {
  case $SANDBOX_FOLDER in "$root"/*) "$git" ls-files -z --deleted -- . ":(exclude,literal)$SANDBOX_FOLDER" ;; esac
  printf '%s\n' "$SANDBOX_HIDDEN" | while IFS= read -r path; do
    case $path in "$root"/*) printf ':(literal)%s\0' "$path" ;; esac
  done | xargs -0 -r "$git" ls-files -z --
}

copy_index() (
  cd "$root" && cp -p "$("$git" rev-parse --git-path index)" "$copy" || exit
  unseen | GIT_INDEX_FILE=$copy "$git" -c core.splitIndex=false update-index -z --assume-unchanged --stdin
)

if [ -z "$GIT_INDEX_FILE$GIT_DIR" ] && root=$(root_for "$@" 2>/dev/null) && copy=$(mktemp); then
  trap 'rm -f "$copy"' EXIT
  copy_index 2>/dev/null && export GIT_INDEX_FILE="$copy"
  "$git" "$@"
else
  exec "$git" "$@"
fi
