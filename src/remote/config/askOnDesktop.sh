#!/bin/sh
# The askpass program of an ssh that has neither a terminal nor a window of ours.

# A notice, such as to touch a security key, needs no answer.
[ "$SSH_ASKPASS_PROMPT" != none ] || exit 0

# Its first word keeps the server's prompt from being taken for an option, or for markup.
text="SSH: $1"
has() { command -v "$1" >/dev/null; }
if has osascript; then
  osascript -e 'on run given' \
    -e 'text returned of (display dialog (item 1 of given) default answer "" with hidden answer with title "HPC Workbench")' \
    -e 'end run' "$text"
elif has zenity; then
  zenity --entry --hide-text --title='HPC Workbench' --text="$(printf %s "$text" | sed 's/[_\\]/&&/g')"
elif has kdialog; then
  kdialog --title 'HPC Workbench' --password "$(printf %s "$text" | tr '<' '[')"
else
  ssh-askpass "$text"
# Were this only to fail, ssh would send an empty password.
fi || kill -KILL "$PPID"
