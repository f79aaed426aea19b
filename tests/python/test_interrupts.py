"""Ctrl-C, as a real signal from a thread that can only run if the GIL is released."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import pith


@contextmanager
def interrupted(when):
    def send():
        when()
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a runner may ignore it
    thread = threading.Thread(target=send, daemon=True)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        yield
    thread.join()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_run(data, tmp_path):
    begun, epochs = threading.Event(), []

    def on_epoch(epoch):
        epochs.append(epoch)
        begun.set()

    with interrupted(begun.wait):
        pith.train(data, tmp_path / "run", arch="lenet", epochs=20000, on_epoch=on_epoch)
    assert 0 < len(epochs) < 20000


@pytest.mark.parametrize("method", ["predict", "explain", "features"])
def test_ctrl_c_stops_a_long_prediction_and_leaves_the_model_usable(vit, pixels, method):
    steps = []
    model = pith.Model(vit, progress=steps.append)
    expected = model(pixels[0])
    steps.clear()

    def once_begun():
        while not steps:
            time.sleep(0.001)

    with interrupted(once_begun):
        getattr(model, method)(np.zeros((20000, 2, 2, 3), np.uint8))
    assert steps[-1].done < steps[-1].total == 20000
    assert np.array_equal(model(pixels[0]), expected)


def test_a_callbacks_exception_stops_a_run_that_resumes_to_the_same_bytes(data, small, tmp_path):
    def stop(progress):
        if progress.epoch == 4:
            raise LookupError("mine")

    out, weights = tmp_path / "run", "model.safetensors"
    with pytest.raises(LookupError, match="mine"):
        pith.train(data, out, arch="mlp:16", size=8, epochs=10, batch=4, progress=stop)
    assert pith.train(data, out, resume=True).history[0].epoch > 1
    assert (out / weights).read_bytes() == (small.out / weights).read_bytes()
