"""The one place that builds a Trainer."""

import logging
import signal
import tempfile
import warnings
from collections.abc import Iterator
from itertools import repeat

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment

from benchmark.models.core.network import Batch, Network

for name in ("pytorch_lightning", "lightning_fabric"):
    logging.getLogger(name).setLevel(logging.ERROR)


def train(network: Network) -> None:
    """Run the network's schedule on the device that holds it."""
    device = network.device
    on_interrupt = signal.getsignal(signal.SIGINT)
    # Under SLURM's variables, Lightning would count tasks, and resume from any checkpoint in its root folder.
    with tempfile.TemporaryDirectory() as empty, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        trainer = Trainer(
            accelerator=device.type,
            devices=[device.index] if device.type == "cuda" else 1,
            max_epochs=1,
            barebones=True,
            plugins=[LightningEnvironment()],
            default_root_dir=empty,
        )
        # Decayed weights and Adam's moments sink into denormal numbers, on which some CPUs are 100 times slower.
        torch.set_flush_denormal(True)
        try:
            trainer.fit(network, _turns(network))
        except SystemExit as stop:
            # Lightning answers SIGTERM with exit code 0, and Ctrl-C by exiting and ignoring the next one.
            if isinstance(stop.__context__, KeyboardInterrupt):
                signal.signal(signal.SIGINT, on_interrupt)
                raise KeyboardInterrupt from None
            raise SystemExit(128 + signal.SIGTERM) from None
        finally:
            torch.set_flush_denormal(False)
    network.to(device)  # the Trainer leaves it on the CPU


def _turns(network: Network) -> Iterator[Iterator[Batch]]:
    """Every turn goes on with the one schedule, which is made once the optimisers are."""
    yield from repeat(iter(network.schedule()))
