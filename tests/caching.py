"""Has a differential test run with no cache, and with cold, warm and tiny ones.

As a program it does that to a script: python -m caching SCRIPT [ARGUMENT ...]
"""

import runpy
import sys
import tempfile
from contextlib import suppress
from random import Random

import icesift

open_uncached = icesift.open


class InEveryCache:
    """A table, each of whose scans picks one of the four at random. The warm one has an index of each flat column."""

    def __init__(self, source, **options):
        self.source, self.options, self.random = source, options, Random(0)
        self.plain, self.folder = open_uncached(source, **options), tempfile.TemporaryDirectory()
        self.warm = icesift.Session(cache_size=1 << 28, cache_dir=self.folder.name).open(source, **options)
        self.tiny = icesift.Session(cache_size=20_000).open(source, **options)
        for field in self.plain.schema:
            # A nested column can't be indexed, and a test may have damaged a file.
            with suppress(icesift.Error):
                self.warm.build_index(field.name)

    def cold(self):
        return icesift.Session(cache_size=1 << 28).open(self.source, **self.options)

    def any(self):
        return self.random.choice([self.plain, None, self.warm, self.warm, self.tiny]) or self.cold()

    def scan(self, *arguments, **options):
        return self.any().scan(*arguments, **options)

    def changes(self, *arguments, **options):
        return self.any().changes(*arguments, **options)

    def __getattr__(self, name):
        return getattr(self.plain, name)


if __name__ == "__main__":
    icesift.open, sys.argv = InEveryCache, sys.argv[1:]
    runpy.run_path(sys.argv[0], run_name="__main__")
