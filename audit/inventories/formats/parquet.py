"""Reads Parquet files. Only the flat columns that some format can use are decoded."""

from collections.abc import Iterator
from typing import IO, Any

from airlock_core.errors import MissingExtra
from audit.inventories import limits
from audit.inventories.cells.values import NOT_TEXT
from audit.inventories.context import Context
from audit.inventories.fields import USUAL_NAMES, plain_name
from audit.inventories.findings import quoted
from audit.inventories.formats import focus, slurm
from audit.inventories.formats.typed_cells import as_cell
from audit.inventories.tables import Row, Table, check_width, too_many_rows
from audit.inventories.unpacking import check_size, size_of

MARK = b"PAR1"
_USEFUL = {name for names in (USUAL_NAMES, focus.NAMES, slurm.NAMES) for usual in names.values() for name in usual}


def read_table(file: IO[bytes], context: Context) -> Table:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise MissingExtra("Reading Parquet", "parquet") from None
    damage = (pyarrow.ArrowException, OSError, ValueError, OverflowError)
    packed, useful = size_of(file), _USEFUL | set(map(plain_name, context.mapping.values()))
    try:
        schema = pyarrow.parquet.ParquetFile(file).schema_arrow
        names, nested = schema.names, {column.name for column in schema if pyarrow.types.is_nested(column.type)}
        wanted = [name for name in dict.fromkeys(names) if plain_name(name) in useful and name not in nested]
        # Kept as dictionaries, a long value that is repeated in every row is held once.
        source = pyarrow.parquet.ParquetFile(file, read_dictionary=wanted)
        groups = map(source.metadata.row_group, range(source.metadata.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
    except (*damage, KeyError) as error:
        context.findings.refuse("", f"the Parquet file is damaged ({quoted(str(error))})")
    check_width(len(names), context)
    check_size(context.findings.name, size, limits.MOST_BYTES, packed)
    if source.metadata.num_rows > limits.MOST_ROWS:
        raise too_many_rows(context)

    def rows() -> Iterator[Row]:
        number = 1
        try:
            for batch in source.iter_batches(columns=wanted, use_threads=False):
                blank, not_text = [""] * batch.num_rows, [NOT_TEXT] * batch.num_rows
                columns = [
                    _cells(batch.column(name)) if name in wanted else not_text if name in nested else blank
                    for name in names
                ]
                yield from enumerate(map(list, zip(*columns, strict=True)), number)
                number += batch.num_rows
        except (*damage, KeyError, IndexError) as error:
            context.findings.refuse(f"row {number} or later", f"cannot be decoded ({quoted(str(error))})")

    return Table("parquet", names, rows(), "row", holds_numbers=True)


def _cells(column: Any) -> list[str]:
    import pyarrow

    if pyarrow.types.is_dictionary(column.type):
        values = _cells(column.dictionary)
        return ["" if index is None else values[index] for index in column.indices.to_pylist()]
    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("ms", "UTC" if column.type.tz else None), safe=False)
    return [as_cell(value) for value in column.to_pylist()]
