"""How work reaches several GPUs. The workers are real, and only the count of the GPUs is made up."""

import os
from concurrent.futures import Future
from contextlib import closing

import pytest
import torch

import benchmark
from benchmark.engine import executors
from benchmark.engine.slot import Call, Slot
from benchmark.models.core.hardware import built_for_gpus


def machine_with(count, monkeypatch):
    run = Slot.run
    calls = []

    def answering(slot, call):
        calls.append(call.function)
        is_start_up = call.function in (executors.count_gpus, executors._load_libraries)
        return count if is_start_up else run(slot, call)

    monkeypatch.setattr(executors, "built_for_gpus", lambda: True)
    monkeypatch.setattr(Slot, "run", answering)
    return calls


@pytest.mark.parametrize(
    ("visible", "workers", "seen"),
    [("5,7", 8, ["5,7", "7"] * 3), ("5,7", 3, ["5,7", "7", "5,7"]), (None, 2, [None, "1"])],
)
def test_jobs_take_turns_among_the_gpus(visible, workers, seen, monkeypatch):
    calls = machine_with(2, monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    with closing(executors.Local("auto", workers)) as local:
        assert executors.device_of(local.gpus) == "cuda"
        jobs = [slot.submit(Call(os.getenv, ("CUDA_VISIBLE_DEVICES",), "cuda")) for slot in local.slots["cuda"]]
        assert [job.result() for job in jobs] == seen
    assert calls.count(executors._load_libraries) == min(workers, 3) - 1


def test_without_a_gpu_nothing_is_left_for_one(monkeypatch):
    machine_with(0, monkeypatch)
    with closing(executors.Local("auto", 3)) as local:
        assert executors.device_of(local.gpus) == "cpu"
        assert not local.has_room("cuda")


def test_other_methods_are_fitted_while_the_gpus_are_counted(monkeypatch, tmp_path):
    answer = Future()
    submit = executors.Local.submit
    order = []

    def noting(local, call):
        order.append(call.function.__name__)
        if call.function.__name__ == "score_job" and not answer.done():
            answer.set_result(0)
        return submit(local, call)

    monkeypatch.setattr(executors.Local, "gpus", answer)
    monkeypatch.setattr(executors.Local, "submit", noting)
    methods = ["dcca[epochs=1,hidden=[8]]", "dmf-mvc[iterations=1]"]
    scores = benchmark.run(datasets="handwritten", methods=methods, seeds=1, out=tmp_path, workers=1, mlflow=False)
    assert order == ["fit_job", "score_job"] * 2
    assert scores.method.nunique() == 2


def test_the_build_is_read_as_torch_reports_it():
    assert built_for_gpus() == torch.backends.cuda.is_built()
