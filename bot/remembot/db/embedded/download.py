"""A script: `download.py MAJOR SCRATCH PREFIX` builds in SCRATCH/prefix a PostgreSQL to run from PREFIX."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def download(major: str, scratch: Path, prefix: Path) -> None:
    client = rattler.Client(timeout=600)
    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*", "pgvector"],
        gateway=rattler.Gateway(cache_dir=scratch / "index", client=client, show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        records,
        scratch / "prefix",
        cache_dir=scratch / "packages",
        alternative_target_prefix=prefix,
        client=client,
    )


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(download(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except Exception as error:  # rattler's exceptions have no common base
        print(error, flush=True)
        status = 1
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down
