"""The whole path on the simulated wing: records, model, C, proof and report."""

from pathlib import Path

from ...acquisition.simulation.wing import GROUPS, wing_records
from ...common.errors import EdgeshmError, import_extra
from ...firmware_export.cost import node_budget
from ...firmware_export.export import export_model
from ...firmware_export.verification import verify
from ...models.model_file import save_model
from ...models.training.train import train
from ...report.page import write_report
from ..model_text import print_predictions, print_training
from ..verification_text import print_verification
from .steps import NOTE, show, simulate

_TRAINING_REPEATS, _TEST_REPEATS = 100, 20
_TARGET = "cortex-m4f"


def run(folder: Path, seed: int) -> None:
    for module in ("ziglang", "unicorn"):
        import_extra(module, "emulate")
    training = simulate(folder / "wing-train", wing_records(_TRAINING_REPEATS, seed=2 * seed))
    test = simulate(folder / "wing-test", wing_records(_TEST_REPEATS, seed=2 * seed + 1))
    model_file, c, page = folder / "wing.model", folder / "wing-c", folder / "wing.html"

    groups = " ".join(f"--group {','.join(group)}" for group in GROUPS)
    show(f"train {training} --healthy healthy {groups} -o {model_file}")
    model = train(training, "healthy", groups=GROUPS, budget=node_budget(None), seed=seed)
    save_model(model, model_file)
    print_training(model)

    show(f"export {model_file} --target {_TARGET} -o {c}")
    export = export_model(model_file, _TARGET, c)
    show(f"verify {c} {test}")
    verification = verify(export, test)
    print_verification(verification.as_dict())
    print()
    print_predictions(model, verification.node)
    if failure := verification.failure():
        raise EdgeshmError(f"{c}: {failure}")

    show(f"report {c} {test} -o {page}")
    write_report(c, page, test, title="The simulated wing", note=NOTE, verification=verification)
    print(f"\n{NOTE}\nThe data, the model, the C and the report are in {folder}.")
