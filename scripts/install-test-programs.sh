#!/bin/sh
# Installs the programs that the tests start, with apt where it can. Otherwise it names what is missing.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

missing=""
has chromium || has chromium-browser || has google-chrome || [ -n "${CHROMIUM:-}" ] || missing="$missing chromium"
[ "$(uname)" = Darwin ] || [ -n "$(fc-list :lang=zh-tw 2>/dev/null)" ] || missing="$missing fontconfig fonts-noto-cjk"
has initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
has redis-server || missing="$missing redis-server"
has git || missing="$missing git"
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if has apt-get && $as_root true 2>/dev/null; then
    echo "Installing:$missing"
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
else
    echo "The tests need these, by their Debian names:$missing" >&2
    echo "Install them and run make again. CHROMIUM can name a Chrome or Chromium that is not on PATH." >&2
    exit 1
fi
