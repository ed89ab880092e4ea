# shellcheck shell=bash
# Passes on records that end in " ./PATH" and NUL, and adds "* BIRTH ./PATH" for each. The birth is 0
# where the file system or coreutils lacks it. An old find knows none at all.
with_births() {
  # shellcheck disable=SC2016
  xargs -0r bash -c 'printf "%s\0" "$@"; set -- "${@#* ./}"; stat --printf "* %.9W %n\0" -- "${@/#/./}" 2>/dev/null; exit 0' -
}
