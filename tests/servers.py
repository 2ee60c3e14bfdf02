"""A real mongod on loopback, for as long as a test or a benchmark needs it."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager

import pymongo


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def mongod(*options, program="mongod"):
    """Yields the server's URI."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        place = ["--dbpath", folder, "--port", str(port), "--bind_ip", "127.0.0.1"]
        command = [program, *place, "--nounixsocket", *options]
        environment = {**os.environ, "TZ": "UTC"}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as server:
            try:
                uri = f"mongodb://127.0.0.1:{port}/"
                with pymongo.MongoClient(uri, directConnection=True) as client:
                    client.admin.command("ping")
                yield uri
            finally:
                server.kill()
