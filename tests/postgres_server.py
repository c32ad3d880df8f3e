"""A real PostgreSQL, on this machine alone."""

import csv
import io
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def installed():
    """The folder of its programs, or None."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


@contextmanager
def started(programs):
    """A function from a script to the rows that it prints. Only its own user needs no password."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # The server refuses to run as root, and nobody else may enter root's tmp_path.
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments, script=None):
            command = [programs / program, *arguments]
            options = {"user": user, "cwd": folder, "env": environment, "encoding": "utf-8", "timeout": 120}
            done = subprocess.run(command, input=script, capture_output=True, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def run(script):
            address = ("-h", "127.0.0.1", "-p", str(port), "-U", "tester", "-d", "postgres")
            printed = call("psql", *address, "-Xqt", "--csv", "-v", "ON_ERROR_STOP=1", script=script)
            return list(csv.reader(io.StringIO(printed)))

        call("initdb", "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        Path(folder, "data/pg_hba.conf").write_text(
            "host all tester 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        call("pg_ctl", "-D", "data", "-l", "log", "-o", settings, "-w", "start")
        try:
            run.port = port
            yield run
        finally:
            call("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")
