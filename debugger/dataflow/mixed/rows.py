"""Links the rows of a source to the outputs of the dataflow that it reads."""

from collections.abc import Container, Mapping

from ....analyzer.evidence.tables import Row, Table
from ....analyzer.search.records import Ref


def attach(outputs: Table, source: int, fed: Mapping[Ref, Row], passage: Container[int]) -> None:
    """Gives the rows of that source their parents, which `fed` has by the rows' names.

    The steps of the `passage`, which PySpark adds on the way, are passed over.
    """
    for table in outputs.walk():
        for row in table.rows if table.node.step == source else ():
            if not (row.origin and row.origin in fed):
                continue
            parent = fed[row.origin]
            while parent.table.node.step in passage and any(parent.parents):
                parent = next(parent.all_parents())
            row.origin, row.parents, table.inputs = None, [[parent]], [parent.table]
