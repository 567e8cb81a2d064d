"""From a study to the cells of each of its tables and figures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from benchmark.datasets import Dataset
from benchmark.messages import UsageError, say, unknown
from benchmark.methods.registry import MethodSpec
from benchmark.methods.traits import class_of
from benchmark.specs import parse
from benchmark.studies.cells import Cell, plan
from benchmark.studies.selection import Loader
from benchmark.studies.study import DEFAULT, Exhibit, Named, Study

Read = Callable[[Named, bool], MethodSpec]  # the flag says that it is to be fitted again


def cells_of(study: Study, read: Read, refit: list[str], loader: Loader, strict: bool) -> list[list[Cell]]:
    """For each exhibit. A diagram of ranks has none."""
    fitted = [exhibit for exhibit in study.exhibits if not (exhibit.suite.form and exhibit.suite.form.table)]
    methods = _methods(fitted, read, refit, study.untuned)  # first, as the data is slower to read
    datasets = loader.for_exhibits(fitted, strict)
    cells = {}
    for exhibit, its_methods, its_datasets in zip(fitted, methods, datasets, strict=True):
        shown = [at_rate(dataset, rate) for dataset in its_datasets for rate in exhibit.suite.missing or [0]]
        planned = [plan(spec, dataset, exhibit.suite) for dataset in shown for spec in its_methods]
        cells[id(exhibit)] = [cell for cell in planned if _applies(cell, exhibit)]
        suite = exhibit.suite
        if suite.form and suite.form.study and not cells[id(exhibit)]:
            lacking = "methods" if its_datasets else "datasets"
            raise UsageError(f"{study.path}: {suite.table_name} has no {lacking} that fit the {suite.name} suite.")
    return [cells.get(id(exhibit), []) for exhibit in study.exhibits]


def _applies(cell: Cell, exhibit: Exhibit) -> bool:
    """A row of the suite may be for one kind of view. If the user named it, it stays, and says why it cannot run."""
    text = cell.spec.text
    if text not in exhibit.suite.optional or any(method.given == text for method in exhibit.methods):
        return True
    try:
        cell.protocol.check(cell.blueprint, cell.dataset)
    except ValueError as refusal:
        say(f"{text} is left out for {cell.dataset.name}: {refusal}.")
        return False
    return True


def at_rate(dataset: Dataset, rate: float) -> Dataset:
    return dataset if rate == dataset.missing else replace(dataset, missing=rate)


def told_apart(cells: list[Cell]) -> list[Cell]:
    """Two classes of one name, or two tuned recipes, are numbered. The points of a grid are one method."""
    seen: Counter[tuple[str, float, str]] = Counter()
    titled = []
    for cell in cells:
        place = cell.dataset.title, cell.dataset.missing, cell.title
        if not (cell.suite.form and cell.suite.form.grid):
            seen[place] += 1
        titled.append(replace(cell, title=f"{cell.title} ({seen[place]})") if seen[place] > 1 else cell)
    return titled


def _methods(exhibits: list[Exhibit], read: Read, refit: list[str], untuned: bool) -> list[list[MethodSpec]]:
    wanted = list(map(_spelt_out, exhibits))
    every = [method for methods in wanted for method in methods]
    for name in refit:
        if not any(_is_called(method, name) for method in every):
            raise unknown("method", name, dict.fromkeys(_names(each)[0] for each in every), "this run, for --refit")
    again = [method.given for method in every if any(_is_called(method, name) for name in refit)]
    owners: dict[str, list[str]] = {}  # two objects may be spelt alike

    def spec_of(method: Named) -> MethodSpec:
        refitted = any(method.given is given or method.given == given for given in again)
        spec = replace(read(method, refitted), refit=refitted, title=method.title)
        alike = owners.setdefault(spec.text, [])
        if spec.blueprint.address not in alike:
            alike.append(spec.blueprint.address)
        if number := alike.index(spec.blueprint.address):
            spec = replace(spec, text=f"{spec.text} ({number + 1})")
        if untuned:
            spec = replace(spec, recipe=spec.recipe or "default")
        return replace(spec, base=spec_of(method.base) if method.base else None)

    found = [list({(spec.text, spec.title): spec for spec in map(spec_of, methods)}.values()) for methods in wanted]
    pairs = list(zip(exhibits, found, strict=True))
    at_home = {spec.text for exhibit, specs in pairs for spec in specs if _fits(spec, exhibit)}
    # A method that fits nowhere is kept, so that planning says why.
    return [[spec for spec in specs if _fits(spec, exhibit) or spec.text not in at_home] for exhibit, specs in pairs]


def _spelt_out(exhibit: Exhibit) -> list[Named]:
    own = [Named(text) for text in exhibit.suite.methods + exhibit.suite.extras]
    return [each for method in exhibit.methods for each in (own if method.given == DEFAULT else [method])] or own


def _fits(spec: MethodSpec, exhibit: Exhibit) -> bool:
    return not exhibit.suite.protocol.refusal(spec.blueprint.traits)


def _names(method: Named) -> list[str]:
    """Its title, the whole spec, the spec without its options, and the class alone."""
    text = method.given if isinstance(method.given, str) else class_of(method.given).__name__
    bare = parse(text)[0]
    return list(filter(None, [method.title, text, bare, bare.rpartition(":")[2]]))


def _is_called(method: Named, name: str) -> bool:
    return name.casefold() in map(str.casefold, _names(method))
