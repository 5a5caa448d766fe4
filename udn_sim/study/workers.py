"""Do jobs in local processes."""

import contextlib
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import loky

from udn_sim.study.jobs import Job, do

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_S = 10  # After this a worker ends itself, so that none outlives a study that was killed.


def on_local_workers(jobs: Iterable[Job], runs_folder: Path, workers: int) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with the cause if it failed. Each worker is a pool of one, so its death costs one run."""
    waiting, running = iter(jobs), dict[Future, tuple[Job, loky.ProcessPoolExecutor]]()

    def start(pool: loky.ProcessPoolExecutor | None) -> None:
        if job := next(waiting, None):
            pool = pool or loky.ProcessPoolExecutor(1, timeout=_IDLE_S, env=_ONE_THREAD)
            running[pool.submit(do, job, runs_folder)] = job, pool
        elif pool:
            pool.shutdown(kill_workers=True)

    try:
        for _ in range(workers):
            start(None)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job, pool = running.pop(future)
                if future.exception():
                    pool.shutdown(kill_workers=True)
                    start(None)
                    yield job, "its worker died, perhaps killed or out of memory"
                else:
                    start(pool)
                    yield job, future.result()
    finally:
        for _, pool in running.values():
            with contextlib.suppress(Exception):
                pool.shutdown(kill_workers=True)
