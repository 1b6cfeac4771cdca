#!/bin/bash
# install.sh FOLDER: installs the package into FOLDER/packed from `npm pack`, and into FOLDER/git from a git URL of the
# last commit, and runs each.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
cd "$1"
(cd "$checkout" && npm pack --silent --pack-destination "$1" >/dev/null)
npm install --global --engine-strict --ignore-scripts --prefix "$1/packed" ./turnlog-*.tgz
npm install --global --engine-strict --prefix "$1/git" "git+file://$checkout"
echo hello >a.txt
for kind in packed git; do
  env -i PATH="$PATH" HOME="$1/home-$kind" "$1/$kind/bin/agent" ask -n -m demo "read a.txt" | grep -x hello
done

# With the code cache that the run above has left.
kilobytes=$(du -sk "$1/packed" | cut -f1)
echo "Installed, it takes $kilobytes kB."
[ "$kilobytes" -lt 9766 ] || { echo "That is over 10 MB." >&2; exit 1; }
