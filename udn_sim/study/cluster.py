"""Do jobs on a Dask cluster, whose workers need share no files with us."""

import dataclasses
import io
import itertools
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from udn_sim import plugins
from udn_sim.errors import InputError
from udn_sim.results.provenance import INPUTS, keep_inputs
from udn_sim.schema.files import named_files, with_files
from udn_sim.study.identity import engine_digest
from udn_sim.study.jobs import Job, do, partial_folder

_CONNECT_S, _JOBS_AHEAD = 10, 4


def _do_remotely(job: Job, contents: list[bytes], engine: str) -> str | bytes:
    """The run's files as an archive, without the inputs that came from us; or the cause of a failure."""
    if engine != engine_digest():
        return "its worker has another version of udn-sim"
    with tempfile.TemporaryDirectory(prefix="udn-sim-") as scratch:
        copies = {file: Path(scratch, str(number), file.name) for number, file in enumerate(named_files(job.tables))}
        for copy, content in zip(copies.values(), contents, strict=True):
            zipfile.ZipFile(io.BytesIO(content)).extractall(copy.parent)
        if error := do(dataclasses.replace(job, tables=with_files(job.tables, copies.__getitem__)), Path(scratch)):
            return error
        return _archive({Path(file.name): file for file in Path(scratch, job.name).iterdir() if file.name != INPUTS})


def _archive(files: dict[Path, Path]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in files.items():
            archive.write(file, name)
    return buffer.getvalue()


def _store(job: Job, archive: bytes, runs_folder: Path) -> None:
    with partial_folder(runs_folder) as folder:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
        keep_inputs(job.tables, folder, link=True)
        folder.rename(runs_folder / job.name)


def on_cluster(jobs: Iterable[Job], runs_folder: Path, scheduler: str) -> Iterator[tuple[Job, str | None]]:
    """Each job as it ends, with the cause if it failed."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'udn-sim[dask]'") from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        client.wait_for_workers(1)
        sent: dict[Path, Any] = {}
        running: dict[Any, Job] = {}
        ending = distributed.as_completed(loop=client.loop)
        waiting = iter(jobs)

        def top_up() -> None:
            room = _JOBS_AHEAD * max(sum(client.nthreads().values()), 1) - len(running)
            for job in itertools.islice(waiting, max(room, 0)):
                for file in named_files(job.tables):
                    if file not in sent or sent[file].status != "finished":  # Lost with its worker, if not new.
                        sent[file] = client.scatter(_archive(plugins.bundle(file)), broadcast=True, hash=False)
                contents = [sent[file] for file in named_files(job.tables)]
                future = client.submit(_do_remotely, job, contents, engine_digest(), pure=False)
                running[future] = job
                ending.add(future)

        top_up()
        for future in ending:
            job = running.pop(future)
            answer = future.result() if future.status == "finished" else f"its worker failed ({future.status})"
            if isinstance(answer, bytes):
                _store(job, answer, runs_folder)
            top_up()
            yield job, answer if isinstance(answer, str) else None
