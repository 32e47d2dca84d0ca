"""A `Shard` on each Dask worker, which the client calls in step. The first error from any of them ends the fit."""

import asyncio
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, Self, TypeVar

from evenhand.models.fair.boosting.cluster.network import Link

_T = TypeVar("_T")
# A worker that has died cannot say that it has let go.
_SECONDS_TO_CLOSE = 5
_SIGNS_OF_LOSS = ("Worker holding Actor was lost", "Socket ")


class Seat:
    """A Dask actor. LightGBM keeps a network for each thread, so one thread of its own does all of a fit's work."""

    def __init__(self, make: Callable[[Any], Any], parts: Any) -> None:
        worker = import_module("distributed").get_worker()
        self._shard = make(parts)
        self._shard.link = self._link = Link(worker.address, worker.state.nthreads)
        self._thread = ThreadPoolExecutor(1, "evenhand")

    async def call(self, order: bytes) -> bytes:
        def work() -> bytes:
            method, arguments = pickle.loads(order)
            return pickle.dumps(method(self._shard, *arguments))

        return await asyncio.wrap_future(self._thread.submit(work))

    async def close(self) -> None:
        self._link.cut()
        self._thread.submit(self._link.leave)
        self._thread.shutdown(wait=False)
        del self._shard


@dataclass(frozen=True)
class Workers:
    client: Any
    seats: list[Any]
    futures: list[Any]

    @classmethod
    def seated(cls, client: Any, make: Callable[[Any], Any], hands: Mapping[str, list[Any]]) -> Self:
        """Make a shard from the futures of each worker. Should one have gone, another takes its rows."""
        import_module("distributed").wait([future for hand in hands.values() for future in hand])
        seats = [
            client.submit(Seat, make, hand, actor=True, pure=False, workers=[address], allow_other_workers=True)
            for address, hand in hands.items()
        ]
        return cls(client, client.gather(seats), seats)

    def some(self, places: Iterable[int]) -> Self:
        return replace(self, seats=[self.seats[place] for place in places])

    def each(self, work: Callable[..., _T], *arguments: Any) -> list[_T]:
        """``work(shard, *arguments)`` for every shard, all at once."""
        return self._call([pickle.dumps((work, arguments))] * len(self.seats))

    def apart(self, work: Callable[..., _T], arguments: Sequence[tuple[Any, ...]]) -> list[_T]:
        """The same, with arguments for each."""
        return self._call([pickle.dumps((work, own)) for own in arguments])

    def close(self) -> None:
        calls = []
        for seat in self.seats:
            # Dask raises this for the actor of a worker that is lost.
            with suppress(RuntimeError):
                calls.append(seat.close())
        with suppress(TimeoutError):
            self.client.sync(_gathered, calls, return_exceptions=True, callback_timeout=_SECONDS_TO_CLOSE)
        self.client.cancel(self.futures)

    def _call(self, orders: list[bytes]) -> list[Any]:
        try:
            calls = [seat.call(order) for seat, order in zip(self.seats, orders, strict=True)]
            return list(map(pickle.loads, self.client.sync(_gathered, calls)))
        except Exception as error:
            # Dask may be the first to miss a worker, or another worker's LightGBM may.
            if isinstance(error, OSError) or str(error).startswith(_SIGNS_OF_LOSS):
                raise ConnectionError(
                    f"The fit lost touch with a worker ({error}). Its log says why: most often, it ran out of memory."
                ) from error
            raise


async def _gathered(calls: list[Any], return_exceptions: bool = False) -> list[Any]:
    return await asyncio.gather(*calls, return_exceptions=return_exceptions)
