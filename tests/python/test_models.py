import multiprocessing
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import CLASSES, command, save

import pith


def test_a_run_is_the_commands(data, small, tmp_path):
    options = "--arch mlp:16 --size 8 --epochs 10 --batch 4".split()  # noqa: SIM905
    *epochs, last = command("train", data, "--out", tmp_path / "run", *options)
    weights = "model.safetensors"
    assert (tmp_path / "run" / weights).read_bytes() == (small.out / weights).read_bytes()
    assert [row.loss for row in small.history] == pytest.approx([row["loss"] for row in epochs])
    assert small.val.accuracy == last["val_accuracy"] == 1
    assert small.finished and small.classes == CLASSES and small.test is None


def test_files_and_arrays_get_the_commands_answers(data, small, pixels):
    model = pith.Model(small.out)
    rows, answers = command("predict", small.out, data, "--logits"), model.predict(data)
    assert answers.files == [row["file"] for row in rows]
    assert answers.labels == [row["label"] for row in rows] == np.repeat(CLASSES, 8).tolist()
    np.testing.assert_allclose(answers.logits, [row["logits"] for row in rows], 1e-5)
    assert answers[-1].top(1) == [("red", answers[23].probability)]
    for same in (pixels, list(pixels), pixels.transpose(0, 3, 1, 2), np.array(answers.files)):
        assert np.array_equal(model(same), answers.logits)
    assert np.array_equal(pith.read_image(answers.files[5]), pixels[5])
    assert np.array_equal(model.predict(pixels).logits, answers.logits)
    assert model.predict(pixels[9])[0].file is None
    assert model([]).shape == model(pixels[:0]).shape == (0, 3)
    assert model.features(pixels).shape == (24, 16)


def test_grey_deep_and_strided_arrays_are_seen_as_their_files_are(small, pixels, tmp_path):
    model = pith.Model(small.out)
    deep = pixels[0].astype(np.uint16) * 16
    arrays = [pixels[0, ..., 2], pixels[1, ::-2, ::3], deep, deep[..., 2], deep.astype(">u2")]
    files = [save(tmp_path / f"{index}.pnm", array) for index, array in enumerate(arrays)]
    assert np.array_equal(model(arrays), model(files))


def test_explanations_are_the_commands(data, vit, pixels, tmp_path):
    (row,) = command("explain", vit, data / "red/0.ppm", "--out", tmp_path / "command")
    with pith.Model(vit) as model:
        (of_file,) = model.explain(data / "red/0.ppm", tmp_path / "python")
        of_pixels = model.explain(pixels[15:17], faithfulness=True)
    assert of_file.importance.shape == (2, 3) and of_file.core.tolist() == row["core"]
    np.testing.assert_allclose(of_file.importance.ravel(), row["importance"], 1e-4)
    np.testing.assert_allclose(of_pixels.importance[1], of_file.importance, 1e-4)
    assert pith.read_image(of_file.overlay).size and of_pixels.overlays == [None, None]
    assert np.isfinite(of_pixels.scores.faithfulness)
    with pytest.raises(pith.OptionError, match="closed"):
        model.predict(pixels)


def test_scores_are_the_commands(data, small):
    scores = pith.Model(small.out).evaluate(data, all=True)
    (row,) = command("eval", small.out, data, "--all")
    assert scores.images == 24 and scores.per_class["red"].count == 8
    assert scores.accuracy_ci == pytest.approx(row["accuracy_ci"])
    assert scores.confusion.tolist() == row["confusion"]


def test_a_cross_validation_answers_for_arrays_by_its_folds(data, pixels, tmp_path):
    run = pith.train(data, tmp_path / "run", arch="mlp:4", size=4, epochs=1, cv=2)
    assert [epoch.fold for epoch in run.history] == [1, 2, 0] and run.cv.images == 24
    model = pith.Model(run.out)
    assert set(model.predict(pixels).folds) == {1, 2}
    assert np.array_equal(model(pixels), model(data))


def test_export_writes_the_commands_file(small, tmp_path):
    exported = pith.export_onnx(small.out, tmp_path / "python.onnx")
    command("export", small.out, "--onnx", tmp_path / "command.onnx")
    assert (tmp_path / "python.onnx").read_bytes() == (tmp_path / "command.onnx").read_bytes()
    assert (exported.input, exported.outputs) == ("pixels", 3)


def test_an_unreadable_file_raises_unless_it_may_be_skipped(data, small):
    model, files = pith.Model(small.out), [data / "absent.png", data / "red/0.ppm"]
    with pytest.raises(pith.InputError, match="absent.png"):
        model.predict(files)
    answers = model.predict(files, skip_unreadable=True)
    assert answers.labels == ["red"] and list(answers.errors) == [str(files[0])]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (np.zeros((8, 8, 3), np.float32), "float32"),
        (np.zeros((8, 8), np.int16), "int16"),
        (np.zeros((3, 8, 8), np.uint8), "shape"),
        (np.zeros((0, 8), np.uint8), "no pixels"),
        ("a\0b.png", "null"),
    ],
)
def test_what_could_be_misread_is_refused(small, images, message):
    with pytest.raises(ValueError, match=message):
        pith.Model(small.out).predict(images)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epoch": 1}, TypeError, "did you mean 'epochs'"),
        ({"epochs": 1.5}, TypeError, "epochs=1.5"),
        ({"epochs": 0}, pith.OptionError, "above 0"),
        ({"epochs": 2**40}, pith.OptionError, "epochs="),
        ({"size": (1, 2, 3)}, pith.OptionError, "2 numbers"),
        ({"mask": "none"}, pith.OptionError, "'exclude'"),
        ({"label_smoothing": 2}, pith.OptionError, "--label-smoothing 2"),
        ({"val": 1.5}, pith.OptionError, "--val"),
        ({"val": -0.5}, pith.OptionError, "--val"),
        ({"init": "hcore", "epochs": 4, "pretrain": -1}, pith.OptionError, "--pretrain"),
    ],
)
def test_a_wrong_option_is_named(data, tmp_path, options, error, message):
    with pytest.raises(error, match=re.escape(message)):
        pith.train(data, tmp_path / "run", arch="mlp:4", **options)


def test_threads_share_a_model_and_get_their_own_failures(small, pixels):
    model = pith.Model(small.out)
    expected = model(pixels)

    def work(index):
        with pytest.raises(pith.InputError, match=f"absent-{index}.png"):
            model(f"absent-{index}.png")
        return model(pixels[index:])

    with ThreadPoolExecutor(4) as pool:
        for index, logits in enumerate(pool.map(work, range(24))):
            np.testing.assert_allclose(logits, expected[index:], 1e-5)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_the_model(vit, pixels):
    model = pith.Model(vit, threads=2)
    expected = model(pixels[:4])
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(model(pixels[:4]), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_encoded_bytes_are_refused_as_such(small):
    with pytest.raises(TypeError, match="decoded pixels"):
        pith.Model(small.out)(b"\xff\xd8")
