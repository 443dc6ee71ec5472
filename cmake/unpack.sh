# shellcheck shell=bash
# Unpacks Debian's packages into a folder. The system's packages and apt state stay untouched.
# Meant to be sourced.

# unpack_begin FOLDER ARCHITECTURE SUITE...
# Moves to a work folder. Given "${apt[@]}", apt then sees only those suites.
unpack_begin() {
  prefix=$(realpath -m "$1")
  if [ -e "$prefix" ]; then
    echo "${0##*/}: $prefix exists already" >&2
    exit 1
  fi
  mkdir -p "$(dirname "$prefix")"
  work=$(mktemp -d "$prefix.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$work"/{lists/partial,cache,root}

  local mirror suite
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  if [ -z "$mirror" ]; then
    echo "${0##*/}: apt knows no Debian mirror; has apt-get update been run?" >&2
    exit 1
  fi
  for suite in "${@:3}"; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done >"$work/sources.list"
  apt=(-oDir::Etc::SourceList="$work/sources.list" -oDir::Etc::SourceParts=/dev/null
    -oDir::State::Lists="$work/lists" -oDir::Cache="$work/cache" -oAPT::Sandbox::User="$(id -un)"
    -oAcquire::Languages=none -oAPT::Architecture="$2" -oAPT::Architectures="$2")

  cd "$work" || exit
  apt-get "${apt[@]}" -qq update
}

# unpack_finish PACKAGE...
unpack_finish() {
  local package
  apt-get "${apt[@]}" -qq download "$@"
  for package in *.deb; do
    dpkg -x "$package" root
  done
  # Last, so that the folder is either whole or absent.
  mv root "$prefix"
}
