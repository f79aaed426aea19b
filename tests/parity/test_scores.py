"""`pith eval` against scikit-learn, from the predictions that it writes."""

import csv

import numpy as np
import pytest
from conftest import run_pith
from PIL import Image
from scipy.stats import binomtest, bootstrap
from sklearn import metrics
from sklearn.calibration import calibration_curve

CLASSES = ["007", "=b", 'c, "é"']


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Unequal classes that noise makes hard to tell apart, cross-validated."""
    root, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    for index, label in enumerate(random.choice(3, 240, p=[0.55, 0.3, 0.15])):
        colour = 120 + 30 * np.eye(3)[label] + random.normal(0, 14, 3)
        pixels = np.clip(colour + random.normal(0, 20, (16, 16, 3)), 0, 255).astype(np.uint8)
        (root / "data" / CLASSES[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / "data" / CLASSES[label] / f"{index}.png")
    options = ["--arch", "vit-t16", "--size", 16, "--graph", "dense", "--epochs", 2, "--cv", 2]
    run_pith("train", root / "data", "--out", root / "run", *options, "--batch", 32)
    (scores,) = run_pith("eval", root / "run", root / "data", "--predictions", root / "rows.csv")
    with open(root / "rows.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    names = scores["classes"]
    labels = np.array([names.index(row["label"].removeprefix("'")) for row in rows])
    return scores, labels, np.array([[float(row[f"p_{name}"]) for name in names] for row in rows])


def test_scores_equal_scikit_learns(study):
    scores, labels, probabilities = study
    answers, confidence = probabilities.argmax(1), probabilities.max(1)
    right, claimed = calibration_curve(answers == labels, confidence, n_bins=10)
    sizes = np.histogram(confidence, np.linspace(0, 1, 11))[0]
    expected = {
        "accuracy": metrics.accuracy_score(labels, answers),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, answers),
        "auroc": metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
        "loss": metrics.log_loss(labels, probabilities / probabilities.sum(1, keepdims=True)),
        "brier": metrics.mean_squared_error(np.eye(3)[labels], probabilities) * 3,
        "calibration_error": np.average(abs(right - claimed), weights=sizes[sizes > 0]),
    }
    assert 0.4 < scores["accuracy"] < 0.99
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-7)
    assert scores["confusion"] == metrics.confusion_matrix(labels, answers).tolist()
    for index, own in enumerate(scores["per_class"]):
        is_it, said_it = labels == index, answers == index
        assert own["sensitivity"] == pytest.approx(metrics.recall_score(is_it, said_it))
        assert own["specificity"] == pytest.approx(metrics.recall_score(~is_it, ~said_it))
        assert own["auroc"] == pytest.approx(metrics.roc_auc_score(is_it, probabilities[:, index]))


def test_intervals_agree_with_scipys(study):
    scores, labels, probabilities = study
    hits = int((probabilities.argmax(1) == labels).sum())
    wilson = binomtest(hits, len(labels)).proportion_ci(method="wilson")
    assert scores["accuracy_ci"] == pytest.approx(list(wilson))

    def auroc(drawn):
        return metrics.roc_auc_score(labels[drawn], probabilities[drawn], multi_class="ovr")

    images = (np.arange(len(labels)),)
    resampled = bootstrap(images, auroc, n_resamples=600, method="percentile", random_state=0)
    assert scores["auroc_ci"] == pytest.approx(list(resampled.confidence_interval), abs=0.01)
