#!/usr/bin/env bash
# Runs a command with no network but loopback, an empty environment and a scratch home.
# Usage: offline.sh VENV CLIENTS COMMAND...   Neo4j and the encoder must be downloaded already.
set -euo pipefail
venv=$(realpath "$1") clients=$(realpath "$2")
shift 2
cache=$("$venv/bin/python" -c 'import affectgraph.settings as s; print(s.load_settings().cache)')
home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
unshare --net --map-root-user env -i HOME="$home" LANG=C.UTF-8 AFFECTGRAPH_CACHE="$cache" \
    PATH="$venv/bin:$clients/node_modules/.bin:$(dirname "$(command -v node)"):/usr/bin:/usr/sbin:/bin" \
    bash -c 'ip link set lo up && exec "$@"' - "$@"
