"""How work reaches several GPUs. The workers are real, and only the count of the GPUs is made up."""

import os
from concurrent.futures import Future
from contextlib import closing

import pytest
import torch

import benchmark
from benchmark.engine import executors, local
from benchmark.engine.slot import Call, Slot
from benchmark.models.core.hardware import built_for_gpus


def machine_with(count, monkeypatch, broken=()):
    run = Slot.run
    calls = []

    def answering(slot, call):
        calls.append(call.function)
        if call.function is local.count_gpus and slot.gpu:
            return ValueError("it is full") if slot.gpu in broken else 1
        is_start_up = call.function in (local.count_gpus, local._load_libraries)
        return count if is_start_up else run(slot, call)

    monkeypatch.setattr(local, "built_for_gpus", lambda: True)
    monkeypatch.setattr(Slot, "run", answering)
    return calls


@pytest.mark.parametrize(
    ("visible", "workers", "seen"),
    [("5,7,9", 9, ["5", "7"] * 3), ("5,7,9", 4, ["5", "7", "5"]), (None, 2, ["0", "1"])],
)
def test_jobs_take_turns_among_the_gpus_that_work(visible, workers, seen, monkeypatch):
    calls = machine_with(3, monkeypatch, broken=["9"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible or "")
    if visible is None:
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    with closing(local.Local("auto", workers)) as machine:
        assert executors.device_of(machine.gpus) == "cuda"
        for slot in machine.slots["cuda"]:
            slot.thread.submit(int).result()  # after its start-up
        asking = Call(os.getenv, ("CUDA_VISIBLE_DEVICES",), "cuda")
        assert [slot.submit(asking).result() for slot in machine.slots["cuda"] if slot.idle] == seen
    assert calls.count(local._load_libraries) == min(workers, 3) - 1


def test_without_a_gpu_nothing_is_left_for_one(monkeypatch):
    machine_with(0, monkeypatch)
    with closing(local.Local("auto", 3)) as machine:
        assert executors.device_of(machine.gpus) == "cpu"
        assert not machine.has_room("cuda")


def test_other_methods_are_fitted_while_the_gpus_are_counted(monkeypatch, tmp_path):
    answer = Future()
    submit = local.Local.submit
    order = []

    def noting(machine, call):
        order.append(call.function.__name__)
        if call.function.__name__ == "score_job" and not answer.done():
            answer.set_result(0)
        return submit(machine, call)

    monkeypatch.setattr(local.Local, "gpus", answer)
    monkeypatch.setattr(local.Local, "submit", noting)
    methods = ["dcca[epochs=1,hidden=[8]]", "dmf-mvc[iterations=1]"]
    scores = benchmark.run(datasets="handwritten", methods=methods, seeds=1, out=tmp_path, workers=1, mlflow=False)
    assert order == ["fit_job", "score_job"] * 2
    assert scores.method.nunique() == 2


def test_the_build_is_read_as_torch_reports_it():
    assert built_for_gpus() == torch.backends.cuda.is_built()
