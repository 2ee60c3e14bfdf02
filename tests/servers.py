"""A real mongod on loopback, for as long as a test or a benchmark needs it."""

import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import pymongo

USER, PASSWORD = "ada", "p@ss/w:rd%7 ü?&"
KEY_PASSWORD = "k&y=w@rd+%"
FAIL_POINTS = ("--setParameter", "enableTestCommands=1")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def process(*options, program="mongod"):
    """Yields the server's URI and its process."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        place = ["--dbpath", folder, "--port", str(port), "--bind_ip", "127.0.0.1"]
        if "--wiredTigerCacheSizeGB" not in options:
            place += ["--wiredTigerCacheSizeGB", "0.25"]
        command = [program, *place, "--nounixsocket", *options]
        environment = {**os.environ, "TZ": "UTC"}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as server:
            try:
                uri = f"mongodb://127.0.0.1:{port}/"
                with pymongo.MongoClient(uri, directConnection=True) as client:
                    client.admin.command("ping")
                yield uri, server
            finally:
                server.kill()


@contextmanager
def mongod(*options, program="mongod"):
    """Yields the server's URI."""
    with process(*options, program=program) as (uri, _):
        yield uri


@contextmanager
def secured(*options):
    """Yields the URI of a server that demands a login, with the name and password of its root."""
    with mongod("--auth", *options) as uri:
        with pymongo.MongoClient(uri) as client:
            client.admin.command("createUser", USER, pwd=PASSWORD, roles=["root"])
        yield uri.replace("//", f"//{USER}:{quote(PASSWORD, safe='')}@")


@contextmanager
def with_certificates():
    """Yields the host of a server whose TLS demands a client's certificate, and a folder.

    That has `ca.pem`, and `client.pem`, whose key has `KEY_PASSWORD`. `USER` belongs to `staff`,
    and the certificate's subject is a user too.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def certify(file, options):
            make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
            command = f"{make} -keyout {file}.key -out {file}.crt {options}".split()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            parts = [(folder / f"{file}.{kind}").read_text() for kind in ("key", "crt")]
            (folder / f"{file}.pem").write_text("".join(parts))

        signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
        certify("ca", "-nodes -subj /CN=ca -addext keyUsage=keyCertSign")
        certify("server", f"{signed} -nodes -subj /O=a/CN=db -addext subjectAltName=IP:127.0.0.1")
        certify("client", f"{signed} -passout pass:{KEY_PASSWORD} -subj /O=b/CN=cy")
        files = ("--tlsCertificateKeyFile", folder / "server.pem", "--tlsCAFile", folder / "ca.pem")
        with secured("--tlsMode", "preferTLS", *files) as uri:
            with pymongo.MongoClient(uri) as client:
                roles = [{"role": "read", "db": "till"}]
                client.till.sales.insert_one({})
                client.staff.command("createUser", USER, pwd=PASSWORD, roles=roles)
                client["$external"].command("createUser", "CN=cy,O=b", roles=roles)
            yield uri.rpartition("@")[2].rstrip("/"), folder


@contextmanager
def pair():
    """Yields the URIs of the primary and the secondary of a replica set called `pair`."""
    options = ("--replSet", "pair", "--oplogSize", "16", *FAIL_POINTS)
    with mongod(*options) as first, mongod(*options) as second:
        members = [
            {"_id": n, "host": uri.split("/")[2], "priority": 1 - n, "votes": 1 - n}
            for n, uri in enumerate((first, second))
        ]
        settings = {"heartbeatIntervalMillis": 100, "electionTimeoutMillis": 1000}
        with pymongo.MongoClient(first, directConnection=True) as client:
            config = {"_id": "pair", "members": members, "settings": settings}
            client.admin.command("replSetInitiate", config)
        yield first, second


@contextmanager
def fail_point(uri, name="failCommand", **data):
    """Make a server that was started with `FAIL_POINTS` misbehave."""
    with pymongo.MongoClient(uri, directConnection=True) as client:
        client.admin.command("configureFailPoint", name, mode="alwaysOn", data=data)
        try:
            yield
        finally:
            client.admin.command("configureFailPoint", name, mode="off")


def unconfirmed(uri, *commands):
    """These commands take effect, but report that too few members have them."""
    fault = {"code": 64, "errmsg": "waiting for replication timed out"}
    return fail_point(uri, failCommands=commands, writeConcernError=fault)
