# shellcheck shell=bash
# Installs what is missing on Debian 12, and names it anywhere else. Meant to be sourced.

is_debian_12() {
  # shellcheck source=/dev/null
  [ -r /etc/os-release ] && (. /etc/os-release && [ "${ID:-}-${VERSION_ID:-}" = debian-12 ])
}

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "kp: this needs root, and there is no sudo. Run it as root: $*" >&2
    return 1
  fi
}

has_package() {
  dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null | grep -qx installed
}

# A command, or a header that the C compiler finds.
has_file() {
  case $1 in
    *.h) echo "#include <$1>" | "${CC:-cc}" -E -x c - >/dev/null 2>&1 ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# Each argument is PACKAGE:FILE, where FILE shows on other systems that the package is there.
# A package without a FILE is wanted on Debian 12 only.
require_packages() {
  local need missing=()
  for need in "$@"; do
    if is_debian_12; then
      has_package "${need%%:*}" || missing+=("${need%%:*}")
    elif [[ $need == *:* ]] && ! has_file "${need#*:}"; then
      missing+=("${need#*:} (Debian package ${need%%:*})")
    fi
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! is_debian_12; then
    echo "kp: this is not Debian 12, so nothing is installed for you. Missing:" >&2
    printf '  %s\n' "${missing[@]}" >&2
    return 1
  fi
  echo "kp: installing with apt: ${missing[*]}"
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
    "${missing[@]}" >/dev/null
}

# The scripts that unpack packages learn the mirror from apt's lists, which a new machine lacks.
require_package_lists() {
  [ -n "$(apt-get indextargets 'Label: Debian')" ] || as_root apt-get -qq update
}
