"""Runs a script with the tables below a folder served from S3: python -m remote.from_store FOLDER SCRIPT [ARGUMENT ...]

Whatever the script opens or relocates to below the folder is read from a copy in a bucket.
"""

import runpy
import sys
import tempfile
from pathlib import Path

import icesift

from .servers import S3Server


def main(folder, script, *arguments):
    folder, open_table = str(Path(folder).resolve()), icesift.open

    def in_store(path):
        assert path.startswith(folder), f"{path} is not below {folder}"
        return path.replace(folder, "s3://tables/copy", 1)

    with tempfile.TemporaryDirectory() as scratch, S3Server(scratch) as server:
        server.create_bucket("tables")
        server.upload(folder, "tables/copy")

        def open_in_store(source, relocate):
            moved = {old: in_store(new) for old, new in relocate.items()}
            return open_table(in_store(source), relocate=moved, storage_options=server.options)

        icesift.open, sys.argv = open_in_store, [script, *arguments]
        runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main(*sys.argv[1:])
