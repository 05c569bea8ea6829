"""Calls of one function, spread over a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ._native import Progress
from .errors import Cancelled


def _call(payload: bytes, *arguments: Any) -> None:
    pickle.loads(payload)(*arguments)


def spread(
    client: Any,
    function: Callable[..., None],
    jobs: Sequence[tuple[Any, ...]],
    progress: Progress | None,
) -> None:
    """Dask does a lost worker's jobs again. One that keeps killing workers is given up."""
    import cloudpickle
    import distributed

    # As bytes, so that no two threads of a worker share an environment. As a task, since data
    # that is scattered is lost with its worker.
    payload = client.submit(bytes, cloudpickle.dumps(function), pure=False)
    futures = [
        client.submit(_call, payload, *job, pure=False, priority=-place)
        for place, job in enumerate(jobs)
    ]
    try:
        for done, future in enumerate(distributed.as_completed(futures, loop=client.loop), 1):
            try:
                future.result()
            except distributed.KilledWorker as error:
                warnings.warn(f"a run was given up: {error}", RuntimeWarning, 3)
            if progress and progress("sweeping", done / len(jobs)) is False:
                raise Cancelled("cancelled while sweeping")
    finally:
        client.cancel(futures)
