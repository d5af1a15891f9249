from pathlib import Path
from typing import Annotated, Any

import typer

from ..options import Data, Json, Scheduler, Seed
from ..output import print_json
from ..quantities import count, fraction, frequency, setting


def command(
    data: Data,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="The model file to write.")],
    healthy: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="An undamaged state. May be repeated.")
    ] = None,
    healthy_only: Annotated[bool, typer.Option("--healthy-only", help="Leave the other labels out.")] = False,
    false_alarms: Annotated[
        float, typer.Option(parser=fraction, metavar="SHARE", help="Of healthy records, such as 1%.")
    ] = 0.01,
    target: Annotated[
        str | None, typer.Option(help="cortex-m0, cortex-m4f, rv32imc or host: the model must keep up on it.")
    ] = None,
    flash: Annotated[float | None, typer.Option(parser=count, metavar="BYTES", help="Such as 32k.")] = None,
    ram: Annotated[float | None, typer.Option(parser=count, metavar="BYTES", help="Such as 16k.")] = None,
    clock: Annotated[
        float | None, typer.Option(parser=frequency, metavar="HZ", help="The core's clock, such as 16M.")
    ] = None,
    load: Annotated[
        float, typer.Option(parser=fraction, metavar="SHARE", help="Of the core's time that it may take.")
    ] = 0.8,
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="The node's sample rate, if lower than the rig's.")
    ] = None,
    clock_tolerance: Annotated[
        float, typer.Option(parser=fraction, metavar="SHARE", help="How far the node's rate may be off.")
    ] = 0.0,
    resolution: Annotated[
        float, typer.Option(min=0, metavar="G", help="One count of the node's sensor.")
    ] = 0.0,
    noise: Annotated[
        float, typer.Option(min=0, metavar="G", help="The RMS noise of the node's sensor.")
    ] = 0.0,
    channel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Use only these channels. May be repeated.")
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="REF,A,B", help="Sensors that share a reference. May be repeated."),
    ] = None,
    band: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Use only these frequencies, in Hz."),
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="NAME", help='The slow condition to correct for; "" for none.')
    ] = None,
    family: Annotated[
        str | None,
        typer.Option(help="power, transmissibility, mixed, novelty, spectrum, pca, modal or table."),
    ] = None,
    segment: Annotated[int | None, typer.Option(help="Samples in a segment, a power of two.")] = None,
    features: Annotated[int | None, typer.Option(help="How many inputs the classifier gets.")] = None,
    modes: Annotated[int | None, typer.Option(help="How many modes the modal family reads.")] = None,
    selector: Annotated[str | None, typer.Option(help="greedy, genetic, or random as a yardstick.")] = None,
    classifier: Annotated[str | None, typer.Option(help="lda, mlp, svm, gmm or split.")] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A setting of the classifier.")
    ] = None,
    study: Annotated[str | None, typer.Option(help="wing or cylinders: follow that study's recipe.")] = None,
    validation: Annotated[str | None, typer.Option(help="blocks or specimen.")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="MODEL", help="Keep its features and hidden layer; fit a new output."),
    ] = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a model. What you leave open is chosen by validation."""
    from ...firmware_export.cost import node_budget
    from ...models.model_file import check_model_path, save_model
    from ...models.training.options import NodeSensor
    from ...models.training.train import train
    from ..model_text import describe, print_training

    check_model_path(output)
    options: dict[str, Any] = {
        "healthy_only": healthy_only,
        "false_alarms": false_alarms,
        "sensor": NodeSensor(rate, clock_tolerance, resolution, noise),
        "channels": channel or (),
        "groups": [[name.strip() for name in names.split(",")] for names in group or ()],
        "band": band,
        "condition": condition,
        "family": family,
        "segment": segment,
        "features": features,
        "modes": modes,
        "selector": selector,
        "classifier": classifier,
        "settings": dict(map(setting, settings or ())),
        "study": study,
        "validation": validation,
        "seed": seed,
    }
    budget = node_budget(target, flash=flash, ram=ram, clock=clock, load=load)
    model = train(data, healthy or (), budget=budget, source=source, scheduler=scheduler, **options)
    save_model(model, output)
    if as_json:
        print_json(describe(model))
    else:
        print_training(model)
