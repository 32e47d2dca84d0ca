"""The partitions of X, each with its labels and weights, held by the cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from evenhand.core import InputError, counted, import_extra
from evenhand.models.base import engine_of

_T = TypeVar("_T")
_MERGED_AT_ONCE = 8
_FROM_ONE_FRAME = 'Take them from one frame, as in fit(frame.drop(columns="hired"), frame["hired"]).'


class Partition(NamedTuple):
    """pandas objects with one index."""

    X: Any
    y: Any
    weights: Any


@dataclass(frozen=True)
class Partitions:
    """``futures`` hold something for each partition, in the memory of the workers."""

    client: Any
    futures: list[Any]

    def map(self, work: Callable[[Any], Any]) -> "Partitions":
        numbers = range(len(self.futures))
        return Partitions(self.client, self.client.map(partial(_on_partition, work), numbers, self.futures, pure=False))

    def reduce(self, merge: Callable[[list[_T]], _T]) -> _T:
        """The workers merge what they hold, a few at a time, so that one result reaches the client."""
        futures = self.futures
        while True:
            batches = [futures[start : start + _MERGED_AT_ONCE] for start in range(0, len(futures), _MERGED_AT_ONCE)]
            futures = self.client.map(merge, batches, pure=False)
            if len(futures) == 1:
                return futures[0].result()

    def release(self) -> None:
        """The workers forget them, once no other result is still to be made from them."""
        for future in self.futures:
            future.release()


@contextmanager
def partitions_of(X: Any, y: Any, sample_weight: Any) -> Iterator[Partitions]:
    """Each `Partition`. The frame is computed once, however many passes follow."""
    distributed, dask = (import_extra(name, "dask", "A fit on a Dask frame") for name in ("distributed", "dask"))
    if X.ndim == 1:
        raise InputError("X must be a data frame, and this is a Dask series.")
    beside = {"y": y} if sample_weight is None else {"y": y, "sample_weight": sample_weight}
    for name, series in beside.items():
        if engine_of(series) != "Dask" or series.ndim != 1:
            raise InputError(f"X is a Dask frame, so {name} must be a Dask series. {_FROM_ONE_FRAME}")
        if series.npartitions != X.npartitions:
            sizes = f"X has {counted(X.npartitions, 'partition')} but {name} has {series.npartitions:,}"
            raise InputError(f"{sizes}. {_FROM_ONE_FRAME}")
    try:
        client = distributed.get_client()
    except ValueError:
        raise InputError(
            "A fit on a Dask frame runs on a cluster. Start one with distributed.Client(), or fit in memory on "
            "X.compute() and y.compute()."
        ) from None
    # Optimised one by one, X and y could be read in other partitions, or shuffled apart.
    pieces = [each.to_delayed(optimize_graph=False) for each in (X, *beside.values())]
    joined = [dask.delayed(_lined_up, pure=False)(n, *own) for n, own in enumerate(zip(*pieces, strict=True))]
    partitions = Partitions(client, client.compute(joined))
    try:
        yield partitions
    finally:
        partitions.release()


def _lined_up(number: int, X: Any, y: Any, weights: Any = None) -> Partition:
    for name, series in (("y", y), ("sample_weight", weights)):
        if series is not None and not series.index.equals(X.index):
            raise InputError(
                f"In partition {number}, X and {name} differ in their index, so their rows may not match. "
                f"{_FROM_ONE_FRAME}"
            )
    return Partition(X, y, weights)


def _on_partition(work: Callable[[Any], _T], number: int, partition: Any) -> _T:
    """The rows that an error counts are those of one partition, so it says which."""
    try:
        return work(partition)
    except InputError as error:
        raise InputError(f"In partition {number}: {error}") from None
