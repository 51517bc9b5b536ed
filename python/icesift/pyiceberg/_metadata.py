"""What icesift needs in order to open a table that PyIceberg holds."""

from pyiceberg.io import FileIO
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.typedef import IcebergBaseModel

from .. import _arguments


def to_json(metadata: TableMetadata) -> str:
    # The class for format 3 overrides this method to refuse.
    return IcebergBaseModel.model_dump_json(metadata)


def storage_properties(io: FileIO) -> dict[str, str]:
    """A catalog may also keep objects there, such as its means of signing in."""
    settings = {name: value for name, value in io.properties.items() if isinstance(value, str | int | float)}
    return dict(_arguments.properties("properties", settings))
