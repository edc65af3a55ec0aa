# shellcheck shell=sh disable=SC2154
# What `iolab agents deploy` has a machine's sh do, one step at a time. Before this text come
# `step`, `name`, `port`, `usual_port`, `tunnel`, `key`, `programs`, and the agent's targets and
# grants as "$@", each quoted. The agent arrives as $new, and each of the programs as $new+NAME.
# The last line of errors is the reason for a failure. A line of output that matters has a mark.
state=$HOME/.local/state/iolab-agent-$name
new=$HOME/.iolab-agent-$name.new
unit=iolab-agent-$name.service
if [ "$(id -u)" = 0 ]; then
    manager=--system units=/etc/systemd/system target=multi-user.target
else
    manager=--user units=${XDG_CONFIG_HOME:-$HOME/.config}/systemd/user target=default.target
fi

fail() {
    echo "$*" >&2
    exit 1
}

probe() {
    for flag; do
        case $flag in --allow-setting=*) continue ;; esac
        path=${flag#*=}
        case ${path%%/*} in *=*) path=${path#*=} ;; esac
        [ -e "$path" ] || fail "$path does not exist; make it, or name another"
        case $flag in
        --dir=*)
            if ! mkdir "$path/.iolab-probe-$$" 2>/dev/null || ! rmdir "$path/.iolab-probe-$$"; then
                fail "$path is read-only, or no directory that $(id -un) may write; name another"
            fi
            ;;
        esac
    done
    [ -w "$HOME" ] || fail "$HOME is read-only, so the agent has nowhere to live"
    echo "iolab: $(uname -s) $(uname -m)"
}

quote() {
    for word; do
        printf " '%s'" "$(printf %s "$word" | sed "s/'/'\\\\''/g")"
    done
}

# It listens only where ssh reached it, or for a tunnel on loopback. The script starts it again.
launch() {
    listen=$1
    shift
    {
        printf '#!/bin/sh\ncd && exec'
        quote "$state/iolab-agent" --daemon --state "$state" --config "$state/allowed" \
            --listen "$listen" "$@"
        echo
    } >"$state/start" && sh "$state/start" </dev/null
}

start() {
    chmod 700 "$new"
    "$new" --version >/dev/null 2>&1 || { rm -f "$new" "$new"+*; fail "the agent does not run there"; }
    umask 077
    mkdir -p "$state" && cd "$state" || exit
    grep -qs "$key" allowed || echo "allow = $key" >>allowed
    [ ! -f "$units/$unit" ] || systemctl "$manager" stop "$unit" 2>/dev/null
    "$new" --state "$state" --stop || exit
    rm -f iolab-agent.old start.old
    rm -rf programs.old
    [ ! -f start ] || { mv iolab-agent iolab-agent.old && mv start start.old; } || exit
    [ ! -d programs ] || mv programs programs.old || exit
    mv "$new" iolab-agent || exit
    for program in $programs; do
        mkdir -p programs && chmod 700 "$new+$program" && mv "$new+$program" "programs/$program" || exit
        set -- "$@" "--allow-program=$program=$state/programs/$program"
    done
    address=$(echo "$SSH_CONNECTION" | cut -d' ' -f3)
    [ -z "$tunnel" ] || address=127.0.0.1
    case $address in *:*) address="[$address]" ;; esac
    said=$(launch "$address:${port:-$usual_port}" "$@" 2>&1)
    case $port/$said in
    /*'cannot listen'*) said=$(launch "$address:0" "$@" 2>&1) ;;
    esac
    case $said in
    'iolab agents add '*)
        # The port that it got, so that the script finds it again.
        bound=${said% *}
        sed "s/\\( '--listen' '[^']*:\\)0'/\\1${bound##*:}'/" start >start.new && mv start.new start
        echo "iolab: $said"
        ;;
    *) undo >/dev/null 2>&1; fail "$said" ;;
    esac
}

# At boot its address or a target may come late, so it tries again. The stop signal goes to the
# agent alone, which ends its worker, and an old systemd ignores the line that it does not know.
# Hosts that share a home directory all see a user's unit, so it names its own. Either the name or
# the id will do, since some hosts get a new one of those at each boot.
write_unit() {
    mkdir -p "$units" && cat >"$units/$unit" <<EOF
[Unit]
Description=iolab agent $name
ConditionHost=|$(uname -n)
ConditionHost=|$(cat /etc/machine-id)
[Service]
Type=forking
Environment=HOME=%h
ExecStart=/bin/sh "%h/.local/state/iolab-agent-$name/start"
Restart=on-failure
RestartSec=5
KillMode=mixed
OOMPolicy=continue
TasksMax=infinity
LimitMEMLOCK=infinity
[Install]
WantedBy=$target
EOF
}

forget_unit() {
    [ -f "$units/$unit" ] || return 0
    systemctl "$manager" disable --now "$unit"
    rm -f "$units/$unit" "$units/$target.wants/$unit"
    systemctl "$manager" daemon-reload
} >/dev/null 2>&1

# A user's services run with nobody logged in only if that user lingers. In a chroot, systemctl
# does nothing and succeeds, so it must also say something.
persist() {
    by_hand="After a reboot, run \`sh $state/start\` there"
    if [ -z "$(systemctl "$manager" show-environment 2>/dev/null)" ]; then
        echo "iolab: $by_hand."
    elif [ "$manager" = --user ] && [ ! -e "/var/lib/systemd/linger/$(id -un)" ] &&
        ! loginctl --no-ask-password enable-linger >/dev/null 2>&1; then
        echo "iolab: $by_hand; or have root run \`loginctl enable-linger $(id -un)\`, and deploy again."
    elif { write_unit && systemctl "$manager" daemon-reload && systemctl "$manager" enable "$unit" &&
        "$state/iolab-agent" --state "$state" --stop && systemctl "$manager" restart "$unit"; } >/dev/null 2>&1; then
        echo "iolab: systemd starts it after a reboot."
    else
        forget_unit
        sh "$state/start" </dev/null >/dev/null 2>&1
        echo "iolab: $by_hand, since systemd could not start it."
    fi
}

remove() {
    forget_unit
    cd "$state" 2>/dev/null || return 0
    ./iolab-agent --state "$state" --stop || exit
    rm -f iolab-agent iolab-agent.old start start.old allowed lock log
    rm -rf programs programs.old
    rmdir spool 2>/dev/null
    if [ -d spool ] || [ -s scratch-ledger ]; then
        echo "iolab: $state stays, with its key, since it has results, or leftovers to clear"
    else
        rm -f secret.key scratch-ledger && rmdir "$state"
    fi
}

# Goes back to the agent that was there before, if any was.
undo() {
    cd "$state" || exit
    [ -f start.old ] || { remove; return; }
    ./iolab-agent --state "$state" --stop
    rm -rf programs
    [ ! -d programs.old ] || mv programs.old programs
    mv iolab-agent.old iolab-agent && mv start.old start || exit
    { [ -f "$units/$unit" ] && systemctl "$manager" start "$unit"; } || sh start </dev/null
}

"$step" "$@"
