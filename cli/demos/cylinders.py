"""The cylinder study on simulated shells: hammer, FRFs, modes, PCA, and three classifiers side by side."""

from collections import Counter
from pathlib import Path

from ...acquisition.simulation.cylinders import cylinder_cases, cylinder_frfs
from ...models import scores
from ...models.model_file import save_model
from ...models.prediction import predict
from ...models.training.train import train
from ...report.page import write_report
from ..output import print_table
from .steps import NOTE, quietly, show, simulate

_HEALTHY = "000"
_TRAINING_CASES = 21
# The study's accuracy from its tables, and what it calls geometric accuracy.
_STUDY = {"mlp": (85 / 96, 0.70), "svm": (90 / 96, 0.92), "gmm": (92 / 96, 0.95)}


def run(folder: Path, seed: int) -> None:
    seen, known, fresh = Counter[str](), [], []
    for case in cylinder_cases():
        seen[case.label] += 1
        (known if seen[case.label] <= _TRAINING_CASES else fresh).append(case)
    training = simulate(folder / "cylinders-train", cylinder_frfs(known, seed=seed))
    test = simulate(folder / "cylinders-test", cylinder_frfs(fresh, seed=seed))

    rows, features = [], 0
    for name in _STUDY:
        model_file = folder / f"cylinders-{name}.model"
        show(f"train {training} --healthy {_HEALTHY} --study cylinders --classifier {name} -o {model_file}")
        with quietly(f"Finding modes and training the {name.upper()}."):
            model = train(training, _HEALTHY, seed=seed, study="cylinders", classifier=name)
        save_model(model, model_file)
        judged = predict(model, test)
        actual, nearest = zip(*((each.tags.label, each.verdict.nearest) for each in judged), strict=True)
        confusion = scores.confusion_matrix(actual, nearest, model.labels)
        ours = scores.accuracy(confusion), scores.square_root_accuracy(confusion)
        rows.append([name.upper(), *(f"{share:.1%} ({root:.2f})" for share, root in (_STUDY[name], ours))])
        features = len(model.feature_names)

    print(
        f"\n{len(known)} cases to train and {len(fresh)} to test; {features} modal features, 10 components."
    )
    print("Each test case is on a specimen that training never saw in that state.")
    print_table(["accuracy (square-root geometric)", "the study, measured", "ours, simulated"], rows)
    model_file, page = folder / "cylinders-mlp.model", folder / "cylinders.html"
    show(f"report {model_file} {test} -o {page}")
    write_report(model_file, page, test, title="The simulated cylinders", note=NOTE)
    print(f"\n{NOTE}\nThe data, the models and the report are in {folder}.")
