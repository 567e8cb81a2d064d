"""Asks about methods. A user's code is never imported here: it answers from a process of its own."""

import os
import sys
import uuid
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmark.datasets.dataset import Dataset
from benchmark.engine.executors import Executor
from benchmark.engine.jobs import located
from benchmark.engine.progress import NOTICE_EVERY
from benchmark.engine.slot import START_UP, Call, Tenant
from benchmark.engine.watcher import watcher
from benchmark.messages import MethodFailed, UsageError, cause, say
from benchmark.methods import plugins
from benchmark.methods.blueprint import Blueprint
from benchmark.methods.registry import MethodSpec, read_plugin, read_spec
from benchmark.methods.traits import Traits
from benchmark.protocols.protocol import Memory, Protocol
from benchmark.records import inputs
from benchmark.records.fingerprints import our_code
from benchmark.records.store import Store
from benchmark.specs import digest
from benchmark.studies.study import Named


@dataclass(frozen=True)
class Needs:
    memory: Memory
    stack_sizes: dict[str, int]  # by device
    work: float  # of one seed


class Inspector:
    def __init__(
        self, executor: Executor, device: str, store: Store | None = None, timeout: float | None = None
    ) -> None:
        """Without a store to remember in, it serves one fit, which may then use every core."""
        self.executor = executor
        self.store = store
        self.limit = timeout + START_UP if timeout else None
        self.sees_gpu = device != "cpu"
        self.run = uuid.uuid4().hex  # a cluster's workers outlive a run
        self.folder = Path.cwd()  # where users' code runs
        self.found: dict[tuple[Path, str], Blueprint] = {}

    def read_spec(self, method: Named, anew: bool = False) -> MethodSpec:
        def read(file: Path, member: str) -> Blueprint:
            return self._read_plugin(plugins.located(file), member, remembered=not anew)

        return read_spec(method.given, read, method.folder, method.changes)

    def tenant(self, blueprint: Blueprint) -> Tenant | None:
        return self._tenant(blueprint.plugin.path, blueprint.name) if blueprint.plugin else None

    def ask[Answer](self, blueprint: Blueprint, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """Call a function that runs the method's code."""
        if blueprint.plugin:
            return self._ask_apart(blueprint.plugin.path, blueprint.name, function, *arguments)
        return function(*arguments)

    def needs(self, protocol: Protocol, blueprint: Blueprint, dataset: Dataset) -> Needs:
        """Raises UsageError if the method refuses its parameters or the data. Trains nothing."""
        return self.ask(blueprint, _needs, protocol, blueprint, dataset)

    def _tenant(self, path: Path, member: str) -> Tenant:
        return Tenant(f"{self.run} {path}:{member}", self.folder, self.store is None, self.sees_gpu)

    def _ask_apart[Answer](self, path: Path, member: str, function: Callable[..., Answer], *arguments: Any) -> Answer:
        name = f"{path.name}:{member}"
        call = Call(_answer, (function, *arguments), tenant=self._tenant(path, member), limit=self.limit)
        job = self.executor.here(call)
        try:
            while not wait([job], NOTICE_EVERY).done:
                say(f"Still waiting for {name}.")
            answer = job.result()
        except KeyboardInterrupt:
            say(f"Stopped while waiting for {name}.")
            raise
        except TimeoutError:
            raise UsageError(f"{name} did not load within --timeout, and {START_UP} s more.") from None
        except ChildProcessError as error:
            raise MethodFailed(f"{name} ended its process ({error}).") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _read_plugin(self, path: Path, member: str, remembered: bool) -> Blueprint:
        """What a class says of itself is stored, so that a run with nothing to fit starts no process."""
        if (path, member) not in self.found:
            blueprint = self._recall(path, member) if remembered else None
            if not blueprint:
                blueprint, read = self._ask_apart(path, member, _describe, path, member)
                self._remember(blueprint, read)
            self.found[path, member] = blueprint
        return self.found[path, member]

    def _recall(self, path: Path, member: str) -> Blueprint | None:
        for stored in self.store.read("methods", digest(str(path), member)) if self.store else ():
            entry = stored.entry
            plugin = plugins.Plugin.scan(path, [Path(root) for root in entry["roots"]], self.folder)
            if entry["circumstances"] == _circumstances(plugin) and inputs.Verifier(plugin)(entry["read"]):
                return Blueprint(member, plugin, Traits(**entry["traits"]))
        return None

    def _remember(self, blueprint: Blueprint, read: inputs.Inputs) -> None:
        if self.store and (plugin := blueprint.plugin):
            entry = {
                "roots": list(map(str, plugin.roots)),
                "circumstances": _circumstances(plugin),
                "read": read,
                "traits": asdict(blueprint.traits),
            }
            self.store.write("methods", digest(str(plugin.path), blueprint.name), {0: entry})


def _circumstances(plugin: plugins.Plugin) -> str:
    """All else that a class's defaults may follow from."""
    ours = our_code("benchmark.methods.registry", *plugin.built_on)
    return digest(plugin.files, str(plugin.working_folder), ours, dict(os.environ), sys.executable)


def _answer(function: Callable[..., Any], *arguments: Any) -> Any:
    """In the user's process. Only our own exceptions travel back, since reading a user's would import their code."""
    try:
        return function(*arguments)
    except (UsageError, MethodFailed) as error:
        return error
    except (Exception, SystemExit) as error:
        return UsageError(located(error))


def _describe(path: Path, member: str) -> tuple[Blueprint, inputs.Inputs]:
    blueprint = read_plugin(path, member)
    return blueprint, watcher.inputs(blueprint.plugin) if blueprint.plugin else {}


def _needs(protocol: Protocol, blueprint: Blueprint, dataset: Dataset) -> Needs:
    try:
        protocol.check(blueprint, dataset)
        sizes = {device: protocol.stack_size(blueprint, dataset, device) for device in ("cpu", "cuda")}
        return Needs(protocol.memory(blueprint, dataset), sizes, protocol.work(blueprint, dataset))
    except (Exception, SystemExit) as error:
        raise UsageError(cause(error).removeprefix("ValueError: ")) from None
