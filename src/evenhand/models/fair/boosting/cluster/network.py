"""One worker's place in the network of LightGBM's data-parallel learner, set up as `lightgbm.dask` sets it up."""

import os
import socket
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from evenhand.models.learners import import_lightgbm


class Link:
    """``address`` is the Dask worker's. All but `cut` must be called from one thread."""

    def __init__(self, address: str, n_threads: int) -> None:
        self._address, self._n_threads, self._n_machines = address, n_threads, 1
        self._holder: Any = None
        self._sockets: dict[int, os.stat_result] = {}

    def reserve(self) -> tuple[str, int]:
        """A free port at the worker's own IP address, which is held until `join`."""
        self._reserved = socket.socket()
        self._reserved.bind((import_module("distributed.comm").get_address_host(self._address), 0))
        return self._reserved.getsockname()

    def join(self, machines: list[tuple[str, int]], table: Any) -> None:
        """Wait for the other ``machines``. Only a Booster can open the network, so one is made for any ``table``."""
        own = self._reserved.getsockname()
        self._holder = import_lightgbm().Booster({**table.params, "objective": "none"}, table)
        self._reserved.close()
        self._holder.set_network([f"{host}:{port}" for host, port in machines], own[1], num_machines=len(machines))
        self._n_machines = len(machines)
        connections = import_module("psutil").Process().net_connections("tcp4")
        ours = [each.fd for each in connections if each.fd >= 0 and (each.laddr == own or each.raddr in machines)]
        self._sockets = {fd: os.fstat(fd) for fd in ours}

    def settings(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        # A bundle of columns that the sample never has together would lose the values of rows that do.
        own = {"num_threads": settings["num_threads"] or self._n_threads, "enable_bundle": False}
        # The learner estimates the rows in a leaf from its slopes, and stops with an error if that rounds to 0.
        shared = {"tree_learner": "data", "num_machines": self._n_machines, "min_data_in_leaf": 1}
        return {**settings, **own, **(shared if self._n_machines > 1 else {})}

    def cut(self) -> None:
        """Make LightGBM raise an error, if it is waiting for another machine. It reads a closed socket for ever."""
        for fd, was in self._sockets.items():
            with suppress(OSError), open(os.devnull) as nothing:  # noqa: PTH123
                if os.path.samestat(os.fstat(fd), was):
                    with socket.socket(fileno=os.dup(fd)) as connection:
                        os.dup2(nothing.fileno(), fd)
                        connection.shutdown(socket.SHUT_RDWR)

    def leave(self) -> None:
        if self._holder is not None:
            self._holder.free_network()
