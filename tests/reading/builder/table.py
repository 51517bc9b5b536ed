"""A table and its history. A file is the dict in its manifest entry, which a test may change before a commit."""

import json
from itertools import count, groupby
from pathlib import Path

import icesift

from .files import write_parquet, write_puffin
from .manifests import DELETED, EXISTING, LIST_SCHEMA, Entry, write_avro, write_manifest
from .types import field

POSITION_FIELDS = [field(2147483546, "file_path", "string", True), field(2147483545, "pos", "long", True)]
FIRST_COMMIT_MS = 1_704_067_200_000
DAY_MS = 86_400_000


def counts(kind, files):
    """Part of a snapshot's summary."""
    rows = [file["record_count"] for file in files if file["content"] == 0]
    numbers = {"data-files": len(rows), "records": sum(rows), "delete-files": len(files) - len(rows)}
    return {f"{kind}-{name}": str(number) for name, number in numbers.items()}


class Table:
    def __init__(self, folder, fields, *spec, version=2, location=None, codec="deflate"):
        self.folder, self.location, self.codec = Path(folder), location or str(folder), codec
        for name in ("data", "metadata"):
            (self.folder / name).mkdir(parents=True)
        self.metadata = {"format-version": version, "location": self.location, "properties": {}, "refs": {}}
        self.metadata |= {"schemas": [], "partition-specs": [], "snapshots": [], "snapshot-log": [], "next-row-id": 0}
        self.specs, self.manifests, self.entries = [], [], {}
        self.numbers, self.partition_field_ids = count(), count(1000)
        self.evolve(fields)
        self.partition_by(*spec)

    def evolve(self, fields):
        self.fields, id = fields, len(self.metadata["schemas"])
        self.metadata["schemas"].append({"type": "struct", "schema-id": id, "fields": fields})
        self.metadata["current-schema-id"] = id

    def partition_by(self, *spec):
        """Each field is written like `bucket[4](x)`."""
        fields = []
        for text in spec:
            transform, name = text.removesuffix(")").split("(")
            source, id = self.find(name), next(self.partition_field_ids)
            result = source["type"] if transform.startswith(("identity", "truncate", "void")) else "int"
            ids = {"source-id": source["id"], "field-id": id}
            fields.append({"name": f"p{id}", "transform": transform, "result": result, **ids})
        recorded = [{key: value for key, value in field.items() if key != "result"} for field in fields]
        self.metadata["partition-specs"].append({"spec-id": len(self.specs), "fields": recorded})
        self.metadata["default-spec-id"] = len(self.specs)
        self.specs.append(fields)

    def find(self, path):
        found = {"type": {"fields": self.fields}}
        for name in path.split("."):
            found = next(field for field in found["type"]["fields"] if field["name"] == name)
        return found

    def local(self, recorded):
        return self.folder / recorded.removeprefix(self.location + "/")

    def new_path(self, pattern):
        return f"{self.location}/{pattern.format(next(self.numbers))}"

    def data(self, *partition, fields=None, parquet=None, **values):
        """A data file of the columns that are given values, in that order."""
        path = self.new_path("data/file-{}.parquet")
        written = write_parquet(self.local(path), fields or [*map(self.find, values)], values, **(parquet or {}))
        place = {"spec_id": self.metadata["default-spec-id"], "partition": partition}
        return {"content": 0, "file_path": path, "file_format": "PARQUET", **place, **written}

    def position_deletes(self, *rows):
        """Each row is a data file and a position. The delete file is in the partition of the first."""
        paths, positions = zip(*sorted((file["file_path"], position) for file, position in rows), strict=True)
        file = self.data(fields=POSITION_FIELDS, file_path=paths, pos=positions)
        return file | {"content": 1, "spec_id": rows[0][0]["spec_id"], "partition": rows[0][0]["partition"]}

    def equality_deletes(self, *partition, keys=None, **values):
        """The keys are all of its columns, unless they are named."""
        ids = [self.find(name)["id"] for name in keys or values]
        return self.data(*partition, **values) | {"content": 2, "equality_ids": ids}

    def vectors(self, *deleted):
        """One Puffin file, with a vector for each pair of a data file and positions."""
        path = self.new_path("data/vectors-{}.puffin")
        places = write_puffin(self.local(path), [(file["file_path"], positions) for file, positions in deleted])
        puffin = {"file_path": path, "file_format": "PUFFIN", "file_size_in_bytes": self.local(path).stat().st_size}
        return [
            puffin
            | {"content": 1, "spec_id": file["spec_id"], "partition": file["partition"], "record_count": len(positions)}
            | {"referenced_data_file": file["file_path"], "content_offset": offset, "content_size_in_bytes": size}
            for (file, positions), (offset, size) in zip(deleted, places, strict=True)
        ]

    def commit(self, *added, removed=(), listed=None):
        """Makes a snapshot, a day after the last. `listed` overrides what the list says of the new manifests."""
        snapshots = self.metadata["snapshots"]
        sequence_number = len(snapshots) + 1 if self.metadata["format-version"] > 1 else 0
        stamp = {"snapshot-id": 101 + len(snapshots), "timestamp-ms": FIRST_COMMIT_MS + DAY_MS * len(snapshots)}
        self.manifests = [self.without(manifest, removed, sequence_number) for manifest in self.manifests]
        for _, files in groupby(added, lambda file: (file["content"] > 0, file["spec_id"])):
            entries = [Entry(file, sequence_number=file.get("sequence_number")) for file in files]
            manifest = self.write_manifest(entries, sequence_number) | {"added_snapshot_id": stamp["snapshot-id"]}
            self.manifests.append(manifest | (listed or {}))

        live = [entry.file for manifest in self.manifests for entry in self.live_entries(manifest)]
        contents = {
            "manifest-list": self.new_path("metadata/list-{}.avro"),
            "summary": {"operation": "append", **counts("added", added), **counts("total", live)},
            "parent-snapshot-id": self.metadata.get("current-snapshot-id"),
        }
        for file in removed:
            name = "removed-delete-files" if file["content"] else "deleted-data-files"
            contents["summary"][name] = str(int(contents["summary"].get(name, 0)) + 1)
        write_avro(self.local(contents["manifest-list"]), LIST_SCHEMA, self.manifests, self.codec)
        schema_id = self.metadata["current-schema-id"]
        snapshots.append({"sequence-number": sequence_number, "schema-id": schema_id, **stamp, **contents})
        self.metadata["snapshot-log"].append(stamp)
        self.metadata["current-snapshot-id"] = stamp["snapshot-id"]
        return stamp["snapshot-id"]

    @property
    def snapshot(self):
        return self.metadata["snapshots"][-1]

    def rewrite_list(self):
        """After a change to `manifests`."""
        write_avro(self.local(self.snapshot["manifest-list"]), LIST_SCHEMA, self.manifests, self.codec)

    def live_entries(self, manifest):
        return [entry for entry in self.entries[manifest["manifest_path"]] if entry.status != DELETED]

    def without(self, manifest, removed, sequence_number):
        live = self.live_entries(manifest)
        if not any(entry.file in removed for entry in live):
            return manifest
        inherited = manifest["sequence_number"]
        entries = [
            Entry(e.file, DELETED if e.file in removed else EXISTING, e.sequence_number or inherited) for e in live
        ]
        rewritten = self.write_manifest(entries, sequence_number)
        return rewritten | {"added_snapshot_id": 101 + len(self.metadata["snapshots"])}

    def write_manifest(self, entries, sequence_number):
        path, spec_id = self.new_path("metadata/manifest-{}.avro"), entries[0].file["spec_id"]
        manifest = write_manifest(self.local(path), entries, spec_id, self.specs[spec_id], self.codec)
        self.entries[path] = entries
        if self.metadata["format-version"] >= 3 and manifest["content"] == 0:
            manifest["first_row_id"] = self.metadata["next-row-id"]
            self.metadata["next-row-id"] += manifest["added_rows_count"] + manifest["existing_rows_count"]
            # An entry keeps its first row id when it is rewritten.
            next_id = manifest["first_row_id"]
            for entry in entries:
                if entry.status != DELETED and "first_row_id" not in entry.file:
                    entry.file["first_row_id"], next_id = next_id, next_id + entry.file["record_count"]
        return manifest | {"manifest_path": path, "sequence_number": sequence_number}

    def save(self, name="v1.metadata.json"):
        path = self.folder / "metadata" / name
        path.write_text(json.dumps(self.metadata))
        return path

    def open(self, **options):
        self.save()
        return icesift.open(self.folder, **options)
