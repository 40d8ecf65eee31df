"""Refuses the clients that open connections in compiled code, where Python's audit hooks would not see them."""

from __future__ import annotations

import functools
import sys
from typing import Any

from ..core.patching import when_imported

# By module: the attributes that lead to what connects.
CONNECTING = {
    "psycopg": ("connect", "Connection.connect", "AsyncConnection.connect"),
    "psycopg.pq": ("PGconn",),
    "psycopg2": ("connect", "_connect"),
    "MySQLdb": ("connect", "Connect", "Connection"),
    "mysql.connector": ("connect", "Connect"),
    "mariadb": ("connect",),
    "pyodbc": ("connect",),
    "pymssql": ("connect",),
    "oracledb": ("connect", "create_pool"),
    "cx_Oracle": ("connect",),
    "pycurl": ("Curl",),
    "pylibmc": ("Client",),
    "grpc": ("insecure_channel", "secure_channel"),
    "grpc.aio": ("insecure_channel", "secure_channel"),
    "confluent_kafka": ("Producer", "Consumer"),
    "ldap": ("initialize",),
    "zmq": ("Socket.connect", "Socket.bind"),
    "uvloop": ("Loop.create_connection",),
}
CONNECTING_METHODS = ("__init__", "connect", "connect_start", "ping")  # Of the classes among those.
POSTGRES_DRIVERS = ("psycopg", "psycopg.pq", "psycopg2")


def install(has_postgres: bool = False) -> None:
    """With a scratch server, PostgreSQL's drivers are pointed at that, and not refused."""
    for name in CONNECTING.keys() - (POSTGRES_DRIVERS if has_postgres else ()):
        when_imported(name, functools.partial(_refuse, name))


def _refuse(name: str, module: Any) -> None:
    def refuse(*_arguments: Any, **_keywords: Any) -> None:
        sys.audit("socket.connect", None, f"a server through {name}")
        raise PermissionError(f"{name} may not connect during a check")

    for dotted in CONNECTING[name]:
        *owners, last = dotted.split(".")
        holder = functools.reduce(getattr, owners, module)
        original = getattr(holder, last, None)
        if isinstance(original, type):  # It may stand in hints and in `isinstance`.
            setattr(holder, last, type(last, (original,), dict.fromkeys(CONNECTING_METHODS, refuse)))
        elif original is not None:
            setattr(holder, last, refuse)
