# Shared by the install scripts.

# ensure DIR COMMAND... runs a command that fills a folder, unless the same one already has.
ensure() {
  local dir=$1 && shift
  [[ -f $dir/.installed && $(<"$dir/.installed") == "$*" ]] && return
  rm -rf "$dir"
  "$@" >&2
  echo "$*" >"$dir/.installed"
}

# ensure_conda DIR PACKAGE...
ensure_conda() { ensure "$1" micromamba create -qy -p "$1" -c conda-forge "${@:2}"; }

# ensure_npm DIR PACKAGE...
ensure_npm() { ensure "$1" npm install --prefix "$1" --ignore-scripts --no-audit --no-fund "${@:2}"; }
