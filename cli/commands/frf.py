from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import Data


def command(
    data: Data,
    output: Annotated[
        list[Path], Option("-o", "--output", metavar="FILE", help="A .csv or .uff file. Repeat it for both.")
    ],
    segment: Annotated[
        int | None,
        Option(metavar="N", min=2, help="Samples a segment. By default, enough to resolve the peaks."),
    ] = None,
    estimator: Annotated[str, Option(metavar="H1|H2|Hv", help="H1 suits noise on the response.")] = "H1",
) -> None:
    """Write the averaged FRFs of each label and specimen as CSV or UFF 58."""
    from ...acquisition.dataset import DataSet
    from ...acquisition.frf_estimate import estimate_frfs_with_coherence
    from ...acquisition.frf_export import check_frf_path, write_frfs

    for path in output:
        check_frf_path(path)
    estimates = estimate_frfs_with_coherence(DataSet(data), segment=segment, estimator=estimator)
    for path in output:
        for file in write_frfs(
            path, [each.record for each in estimates], [each.coherence for each in estimates]
        ):
            print(f"Wrote {file}")
