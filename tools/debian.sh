# shellcheck shell=bash
# Fetches Debian packages of any architecture or release without touching the host's dpkg.
CACHE=${BPFPROF_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bpfprof}

# private_apt ARCH SUITE TOOL ARGS...: apt with state of its own, on the host's mirror.
private_apt() {
    local arch=$1 suite=$2 tool=$3 state=$CACHE/apt/$1-$2 mirror entry
    shift 3
    local options=(
        -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status"
        -o "Dir::Cache=$state/cache" -o "Dir::Etc::SourceList=$state/sources.list"
        -o "Dir::Etc::SourceParts=$state/none" -o "APT::Architecture=$arch"
        -o "APT::Architectures=$arch" -o APT::Sandbox::User=root -o Acquire::Retries=3
        -o Acquire::Languages=none
    )
    mkdir -p "$state"/{lists/partial,cache/archives/partial,none}
    (
        flock 9
        # An old index lists files that the mirror has dropped.
        if [ -z "$(find "$state" -maxdepth 1 -name ready -mtime -1)" ]; then
            touch "$state/status"
            # shellcheck disable=SC2016
            mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
            [[ $suite != *-security ]] || mirror=${mirror%/}-security
            entry="[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
            echo "deb $entry" >"$state/sources.list"
            [ "$arch-$suite" != "$(dpkg --print-architecture)-bookworm" ] ||
                echo "deb-src $entry" >>"$state/sources.list"
            apt-get "${options[@]}" -qq update >&2 && touch "$state/ready"
        fi
    ) 9>"$state/lock"
    "$tool" "${options[@]}" "$@"
}
