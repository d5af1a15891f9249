from typing import Annotated, Any

from typer import Option

from ..options import Data, Json
from ..output import print_json, print_table


def command(
    data: Data,
    band: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="In Hz. By default, every line.")
    ] = None,
    label: Annotated[str | None, Option(metavar="NAME", help="Only the records with this label.")] = None,
    segment: Annotated[
        int | None,
        Option(metavar="N", min=2, help="Samples a segment. By default, enough to resolve the peaks."),
    ] = None,
    json: Json = False,
) -> None:
    """Find natural frequencies, damping and mode shapes, from FRFs or from force and response."""
    from ...models.modal_survey import summarise, survey_modes, title

    fits = survey_modes(data, label=label, band=band, segment=segment)
    summary = summarise(fits)
    if json:
        print_json(summary)
        return
    for index, (fit, about) in enumerate(zip(fits, summary["fits"], strict=True)):
        modes = [mode for mode in summary["modes"] if mode["fit"] == index]
        if index:
            print()
        print(f"{title(fit.record)}: {len(modes)} modes, overlay {min(about['correlation']):.1%} or better")
        header = ["Hz", "damping %", "share %", *(["shift %", "MAC"] if index else [])]
        print_table(header, [_cells(mode)[: len(header)] for mode in modes])
        if about["missing"]:
            print("Not found here:", ", ".join(f"{hertz:.2f} Hz" for hertz in about["missing"]))


def _cells(mode: dict[str, Any]) -> list[str]:
    own = [f"{mode['frequency']:.2f}", f"{100 * mode['damping']:.3f}", f"{100 * mode['share']:.0f}"]
    if mode["mac"] is None:
        return [*own, "-", "-"]
    return [*own, f"{100 * (mode['frequency'] / mode['baseline_frequency'] - 1):+.2f}", f"{mode['mac']:.3f}"]
