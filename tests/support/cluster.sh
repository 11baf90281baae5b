# usage: cluster.sh PROGRAMS PORT
# Starts a PostgreSQL cluster on loopback, says "ready", and removes the cluster when standard input ends.
programs=$1 port=$2
trap '' HUP INT TERM PIPE
folder=$(mktemp -d "${TMPDIR:-/tmp}/dwhc-postgres-XXXXXX") || exit
cd "$folder" || exit

start() {
    "$programs/initdb" -D data -U dwhc --auth trust --encoding UTF8 --locale C.UTF-8 --no-sync || return
    # TLS with an authority of its own. The role `guarded` needs both TLS and its password.
    new_key="openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    $new_key -subj /CN=authority -keyout authority.key -out data/authority.crt || return
    $new_key -subj /CN=server -CA data/authority.crt -CAkey authority.key -keyout data/server.key -out data/server.crt \
        -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 || return
    chmod 600 data/server.key
    cat >data/pg_hba.conf <<END
hostssl all guarded 127.0.0.1/32 scram-sha-256
host all guarded 127.0.0.1/32 reject
host all all 127.0.0.1/32 trust
END
    cat >>data/postgresql.conf <<END
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
timezone = 'Pacific/Chatham'
ssl = on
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
