"""What many scans share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypedDict

from . import _arguments, _native
from ._arguments import StrPath
from ._catalog import Catalog, load_catalog_in
from ._table import Table, open_files_with, open_with

if TYPE_CHECKING:
    import pyiceberg.table

    from ._table import FileSchema


class CacheStats(TypedDict):
    hits: int
    misses: int
    bytes: int


class Session:
    """One set of threads, one memory budget, one set of connections and the caches, for the tables opened in it.

    Outside a session each run of a scan has its own, and no caches.
    A session may be used from any thread, and after a fork.
    """

    def __init__(
        self,
        threads: int | None = None,
        memory_budget: int | None = None,
        cache_size: int = 0,
        cache_dir: StrPath | None = None,
        cache_dir_size: int | None = None,
    ) -> None:
        """No thread is started until a scan needs it.

        Args:
            threads: How many threads decode at once, for all scans together; by default, one for each core.
            memory_budget: About the most bytes that all scans together hold; by default, 128 MiB for each thread.
            cache_size: How many bytes of decoded manifests, footers, deletes, dictionaries and pages to keep in memory.
            cache_dir: A folder for what is fetched from stores, and for indexes. Processes may share it.
            cache_dir_size: The most bytes to keep in that folder; by default, 10 GiB.
        """
        folder = None if cache_dir is None else _arguments.local_folder(cache_dir)
        self._settings = (threads, memory_budget, cache_size, folder, cache_dir_size)
        self._native = _native.Session(*self._settings)

    def __reduce__(self) -> tuple[type[Session], tuple[object, ...]]:
        """Another process gets a session of its own, with the same settings."""
        return Session, self._settings

    def cache_stats(self) -> CacheStats:
        """How often the caches had what was wanted and how often not, and the bytes that are in memory now."""
        hits, misses, size = self._native.cache_stats()
        return {"hits": hits, "misses": misses, "bytes": size}

    def open(
        self,
        source: StrPath | pyiceberg.table.Table,
        *,
        relocate: Mapping[str, StrPath] | None = None,
        storage_options: Mapping[str, object] | None = None,
        allow_local_files: bool = False,
        metadata_cache_size: int | None = None,
    ) -> Table:
        """`icesift.open` in this session."""
        options = _arguments.open_options(
            relocate, storage_options, allow_local_files, metadata_cache_size, self._native
        )
        return open_with(source, options)

    def open_files(
        self,
        paths: StrPath | Iterable[StrPath],
        *,
        schema: FileSchema = "union",
        variants: bool = False,
        storage_options: Mapping[str, object] | None = None,
    ) -> Table:
        """`icesift.open_files` in this session."""
        options = _arguments.open_options(None, storage_options, session=self._native)
        return open_files_with(paths, schema, variants, options)

    def load_catalog(self, name: str | None = None, **properties: object) -> Catalog:
        """`icesift.load_catalog`, for tables in this session."""
        return load_catalog_in(self._native, name, properties)
