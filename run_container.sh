#!/usr/bin/env bash
# Loads a file in a container, and serves the console on loopback until Ctrl-C.
set -euo pipefail

usage() {
	cat <<'TEXT'
Usage: run_container.sh [-t IMAGE] [-c CONFIG] [-d DB_DIR] [-p DATA_FILE] [-o PORT] [-- LOADER_FLAGS...]

  -t IMAGE      the image (default: loader)
  -c CONFIG     a config file; its folder is mounted read-only, for the files that it joins
                (to watch a folder, put it in DB_DIR and add: -- --watch '/data/FOLDER/*.csv')
  -d DB_DIR     the folder that holds the SQLite database (default: the present one)
  -p DATA_FILE  a file to load; without one, it only serves
  -o PORT       the console's port on 127.0.0.1 (default: 8080)

CONTAINER_ENGINE chooses docker or podman. LOADER_TOKEN and LOADER_DB are passed on.
TEXT
}

fail() {
	echo "run_container.sh: $1" >&2
	exit 2
}

image=loader config='' db_dir=. data='' port=8080
while getopts t:c:d:p:o:h option; do
	case $option in
	t) image=$OPTARG ;;
	c) config=$OPTARG ;;
	d) db_dir=$OPTARG ;;
	p) data=$OPTARG ;;
	o) port=$OPTARG ;;
	h) usage; exit ;;
	*) usage >&2; exit 2 ;;
	esac
done
shift $((OPTIND - 1))

[[ $port =~ ^[1-9][0-9]{0,4}$ && $port -le 65535 ]] || fail "-o $port is not a port"
for file in "$config" "$data"; do
	[[ -z $file || -f $file ]] || fail "there is no file $file"
done

engine=${CONTAINER_ENGINE:-}
for candidate in docker podman; do
	if [[ -z $engine ]] && "$candidate" info >/dev/null 2>&1; then engine=$candidate; fi
done
[[ -n $engine ]] || fail "neither docker nor podman is running"

options=(--rm --publish "127.0.0.1:$port:8080" --stop-timeout 30 --cap-drop ALL --security-opt no-new-privileges --security-opt label=disable)
# Without root, an engine maps users, so the caller has another number inside.
if [[ $("$engine" info --format '{{.Host.Security.Rootless}}' 2>/dev/null) == true ]]; then
	options+=(--userns keep-id --user "$(id -u):$(id -g)")
elif [[ $("$engine" info --format '{{.SecurityOptions}}' 2>/dev/null) == *rootless* ]]; then
	options+=(--user 0:0)
else
	options+=(--user "$(id -u):$(id -g)")
fi

# share PATH TARGET [OPTION] mounts a path. The engines read this as CSV, so any name can be quoted.
share() {
	local source
	source=$(realpath -- "$1")
	options+=(--mount "type=bind,\"source=${source//\"/\"\"}\",\"target=${2//\"/\"\"}\"${3:+,$3}")
}

mkdir -p -- "$db_dir"
share "$db_dir" /data
arguments=(serve)
if [[ -n $data ]]; then
	share "$data" "/input/${data##*/}" readonly
	arguments=(load "/input/${data##*/}" --serve)
fi
if [[ -n $config ]]; then
	share "$(dirname -- "$config")" /config readonly
	arguments+=(--config "/config/${config##*/}")
	# A SQLite file that the config names would be beside the config, and not in DB_DIR.
	grep -Eq "^[^#]*\bdb:[[:space:]]*[\"']?postgres" -- "$config" || export LOADER_DB=${LOADER_DB:-loader.db}
fi

export LOADER_TOKEN=${LOADER_TOKEN:-$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')}
echo "The console will be at http://127.0.0.1:$port/#token=$LOADER_TOKEN" >&2
exec "$engine" run "${options[@]}" --env LOADER_TOKEN ${LOADER_DB:+--env LOADER_DB} -- "$image" "${arguments[@]}" "$@"
