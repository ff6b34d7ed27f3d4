#!/usr/bin/env bash
# Makes sure that the explorer's tests have a Chromium and a Firefox. $1 is the environment's bin folder.
set -euo pipefail
as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo --non-interactive)

# Takes Playwright's name for a browser, then its commands. The first is also Debian's package.
install() {
  for command in "${@:2}"; do
    command -v "$command" >/dev/null && return
  done
  if command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -qq; then
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "$2" >/dev/null && return
  fi
  "$bin/playwright" install "$1"
}

bin=$1
install chromium chromium chromium-browser google-chrome
install firefox firefox-esr
