"""Tables of ready-made features to records, one a row."""

from ...common.errors import InputError
from ..record import Layout, Record, Tags
from .clock import read_times
from .columns import Roles
from .destination import Destination, row_names
from .table import Block, Table


def add_features(table: Table, roles: Roles, tags: Tags, to: Destination) -> int:
    if to.options.record_length:
        raise InputError(
            f"{table}: is read as a table of features, which --record-length cannot cut. "
            "If its rows are samples, give --rate."
        )
    if not (to.options.features or to.options.labels_from):
        to.notes.add(
            "features", f"{table}: each row is taken as one record of features. For samples, give --rate."
        )
    layout, order = to.agreement.settle(Layout("features", roles.channels), table)
    signals = roles.signals if order is None else [roles.signals[row] for row in order]

    def names(block: Block, role: str) -> list[str]:
        if role == "label" and to.row_labels is not None:
            labels = to.row_labels[tags.offset + count :][: len(block)]
            return labels + [""] * (len(block) - len(labels))
        if role in roles.special and getattr(to.options, role) is None:
            return row_names(table, block, roles.special[role])
        return [getattr(tags, role)] * len(block)

    count = 0
    for block in table.blocks:
        rows = zip(
            table.numbers(block, signals)[:, :, None],
            names(block, "label"),
            names(block, "specimen"),
            _times(table, block, roles),
            table.numbers(block, list(roles.conditions.values())).tolist(),
            strict=True,
        )
        for values, label, specimen, time, measured in rows:
            conditions = {**dict(zip(roles.conditions, measured, strict=True)), **tags.conditions}
            row_tags = Tags(label, time, tags.source, tags.offset + count, specimen, conditions, tags.digest)
            to.writer.add(Record(values.copy(), layout, row_tags))
            count += 1
    if to.row_labels is not None:
        spare = len(to.row_labels) - tags.offset - count
        if spare < 0 or (spare and to.options.rows[1] is None):
            raise InputError(
                f"{table}: has {tags.offset + count} rows, but {to.options.labels_from} has "
                f"{len(to.row_labels)} labels. Give one label for each row."
            )
    return count


def _times(table: Table, block: Block, roles: Roles) -> list[float] | list[None]:
    if "time" not in roles.special and "date" not in roles.special:
        return [None] * len(block)
    times = read_times(table, block, roles.special)
    if times.doubt:
        raise InputError(f"{times.doubt}. Write dates as 2024-03-01, or leave them out with --ignore.")
    return times.seconds.tolist()
