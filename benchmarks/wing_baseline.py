"""How hard the simulated wing is: plain scipy and scikit-learn, scored on fresh records."""

import numpy as np
from scipy.signal import welch
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edgeshm.acquisition.simulation.wing import wing_records

RECORDS_A_CLASS = 100
SEGMENTS = (64, 128, 256)
CLASSIFIERS = {
    "shrinkage LDA": lambda: LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "PCA + SVC": lambda: make_pipeline(StandardScaler(), PCA(50, random_state=0), SVC(C=10)),
    "logistic regression": lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
}


def log_spectra(seed):
    spectra, labels = {segment: [] for segment in SEGMENTS}, []
    for record in wing_records(RECORDS_A_CLASS, seed=seed):
        labels.append(record.tags.label)
        for segment in SEGMENTS:
            spectra[segment].append(np.log(welch(record.values, nperseg=segment)[1]).ravel())
    return {segment: np.array(values, float) for segment, values in spectra.items()}, labels


def rows():
    (train, train_labels), (test, test_labels) = log_spectra(1), log_spectra(2)
    table = []
    for name, classifier in CLASSIFIERS.items():
        scores = {
            segment: classifier().fit(train[segment], train_labels).score(test[segment], test_labels)
            for segment in SEGMENTS
        }
        segment = max(scores, key=scores.get)
        table.append((scores[segment], f"{name}, segments of {segment}"))
    best, name = max(table)
    verdict = "met" if 0.90 <= best <= 0.98 else "missed"
    others = [(f"Simulated wing: {name}", "", f"{score:.1%}", "") for score, name in table if score < best]
    return [(f"Simulated wing, best plain baseline: {name}", "90-98%", f"{best:.1%}", verdict), *others]


if __name__ == "__main__":
    for row in rows():
        print(*row, sep=" | ")
