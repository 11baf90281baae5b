# usage: cluster.sh PROGRAMS PORT
# Starts a PostgreSQL cluster on loopback, says "ready", and removes the cluster when standard input ends.
programs=$1 port=$2
trap '' HUP INT TERM PIPE
folder=$(mktemp -d "${TMPDIR:-/tmp}/dwhc-postgres-XXXXXX") || exit
cd "$folder" || exit

start() {
    "$programs/initdb" -D data -U dwhc --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync || return
    cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
timezone = 'Pacific/Chatham'
fsync = off
autovacuum = off
max_connections = 200
statement_timeout = '2min' # a test that waits for a lock for ever fails instead
END
    "$programs/pg_ctl" -D data --wait start
}

if start </dev/null >log 2>&1; then
    echo ready
    cat >/dev/null
    "$programs/pg_ctl" -D data --mode immediate stop >/dev/null
else
    cat log
fi
rm -rf "$folder"
