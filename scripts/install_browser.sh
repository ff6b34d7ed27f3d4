#!/usr/bin/env bash
# Makes sure that there is a Chromium for the explorer's test. $1 is the environment's bin folder.
set -euo pipefail
for browser in chromium chromium-browser google-chrome; do
  command -v "$browser" >/dev/null && exit
done

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo --non-interactive)
if command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -qq; then
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends chromium >/dev/null && exit
fi
"$1/playwright" install chromium
