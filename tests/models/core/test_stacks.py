"""What the shared layers and trainer promise to every neural method."""

import numpy as np
import pytest
import torch

import benchmark
from benchmark.models import neural
from benchmark.models.core.network import Network

SPECS = [
    "ae2nets[pretrain_steps=4,steps=8,epochs=1,batch_size=25]",
    "ae2nets[recipe=released,pretrain_epochs=2,epochs=2,latent_steps=2,latent_rate=0.01,batch_size=25]",
    "ae2nets-nbr[pretrain_steps=4,steps=8,epochs=1,contrast_steps=3,diffusion=0]",
    "dcca[epochs=3,batch_size=25,n_components=3,hidden=[16]]",
    "dccae[epochs=3,batch_size=25,n_components=3,hidden=[16]]",
    "odae[steps=8,batch_size=25]",
    "mflvc[n_classes=3,hidden=[16],code=8,pretrain_epochs=2,epochs=2,tune_steps=2,batch_size=25]",
    "viewwalk[hidden=[16],n_components=6,steps=8,batch_size=25]",
    "gcfagg[hidden=[16],code=8,pretrain_epochs=2,epochs=2,batch_size=25]",
    "completer[hidden=[16],n_components=6,predictor=[8],prediction_delay=2,epochs=4,batch_size=25]",
    "divide[hidden=[16,16],n_components=6,walk_delay=2,warm_up=1,epochs=4,batch_size=25]",
]
VIEWS = [np.random.default_rng(width).random((61, width)) for width in (9, 7)]


def fit(spec, seeds, device="cpu"):
    return benchmark.method(spec, precision="float32", device=device).fit_seeds(VIEWS, seeds)


def assert_same(one, other):
    np.testing.assert_allclose(one.history_, other.history_, rtol=2e-3)
    # The sign of a canonical direction is arbitrary.
    np.testing.assert_allclose(abs(one.embedding_), abs(other.embedding_), atol=0.02 * one.embedding_.std())


@pytest.mark.parametrize("spec", SPECS)
def test_a_seed_trains_the_same_alone_as_among_others(spec):
    stack = fit(spec, range(10))
    assert_same(fit(spec, [7])[0], stack[7])
    assert not np.allclose(stack[6].embedding_, stack[7].embedding_, atol=1e-2)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("spec", SPECS)
def test_cuda_agrees_with_the_cpu(spec):
    for pair in zip(fit(spec, range(3), "cuda"), fit(spec, range(3)), strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("spec", SPECS)
def test_a_seed_that_turns_nan_fails_alone(spec, monkeypatch):
    sound, hold = fit(spec, range(3)), Network.hold

    def poisoned(self, *arguments):
        hold(self, *arguments)
        for weight in self.parameters():
            weight.data.chunk(3)[1].fill_(torch.nan)

    monkeypatch.setattr(Network, "hold", poisoned)
    first, broken, last = fit(spec, range(3))
    assert np.isnan(broken.embedding_).any(1).all()
    np.testing.assert_array_equal([first.embedding_, last.embedding_], [sound[0].embedding_, sound[2].embedding_])


def test_a_stack_that_does_not_fit_in_memory_is_split(monkeypatch):
    whole, fit_stack = fit(SPECS[0], range(5)), neural.Neural._fit_stack

    def cramped(self, views, seeds):
        if len(seeds) > 2:
            raise torch.OutOfMemoryError
        return fit_stack(self, views, seeds)

    monkeypatch.setattr(neural.Neural, "_fit_stack", cramped)
    for pair in zip(fit(SPECS[0], range(5)), whole, strict=True):
        assert_same(*pair)


def test_an_epoch_trains_on_every_row_once_in_batches_of_one_shape():
    network = Network([0, 1])
    network.hold([np.zeros((201, 1), np.float32)])
    batches = list(network.batches(None, 100, 3))
    assert {rows.shape for _, rows, _ in batches} == {(2, 100)}
    for seed in range(2):
        assert sorted(torch.cat([rows[seed, share > 0] for _, rows, share in batches]).tolist()) == list(range(201))


def test_training_ignores_slurm_and_its_stray_checkpoints(monkeypatch, tmp_path):
    expected = fit(SPECS[0], [0])[0]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hpc_ckpt_1.ckpt").write_text("not a checkpoint")
    for name, value in {"SLURM_NTASKS": "4", "SLURM_JOB_NAME": "job", "SLURM_PROCID": "2"}.items():
        monkeypatch.setenv(name, value)
    np.testing.assert_array_equal(fit(SPECS[0], [0])[0].embedding_, expected.embedding_)
    assert [path.name for path in tmp_path.iterdir()] == ["hpc_ckpt_1.ckpt"]


@pytest.mark.parametrize(("name", "code"), [("SIGTERM", 143), ("SIGINT", None)])
def test_a_signal_during_training_is_never_a_clean_exit(name, code, monkeypatch):
    import signal

    monkeypatch.setattr(Network, "training_step", lambda *_: signal.raise_signal(getattr(signal, name)))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(SystemExit if code else KeyboardInterrupt) as stop:
            fit(SPECS[0], [0])
        assert getattr(stop.value, "code", None) == code
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, handler)
