"""From a cell's finished work to its row in a manifest."""

from benchmark.baselines.classifiers.classifier import Classifier
from benchmark.engine.scheduler import Work
from benchmark.records.manifest import Data, Row
from benchmark.specs import parse
from benchmark.studies.cells import Cell
from benchmark.studies.suites import Suite


def row_of(cell: Cell, work: Work, suite: Suite) -> Row:
    dataset, blueprint = cell.dataset, cell.blueprint
    fits = {seed: fit.entry for seed in sorted(work.scores) if (fit := work.fit(seed))}
    shown = {seed: work.scores[seed] for seed in fits}
    if suite.columns:
        shown = {
            seed: {key: value for key, value in scores.items() if key in suite.columns}
            for seed, scores in shown.items()
        }
    in_the_paper = not blueprint.plugin and blueprint.name in [parse(spec)[0] for spec in suite.methods]
    per_c = next((len(scores["map"]) for scores in shown.values() if "map" in scores), 0)
    environments = {tuple(entry["provenance"].items()): entry["provenance"] for entry in fits.values()}
    return Row(
        data=Data(dataset.name, dataset.title, dataset.source, dataset.digest, dataset.has_card, dataset.rebuilt),
        method=cell.spec,
        name=blueprint.name,
        built_in=not blueprint.plugin,
        title=cell.title,
        extra=cell.spec in suite.extras or not in_the_paper,
        deterministic=cell.deterministic,
        parameters=cell.parameters,
        choice=cell.choice,
        caveat=str(getattr(blueprint.cls, "caveat", "")),
        fit_key=cell.fit_key,
        score_key=cell.score_key,
        scores=shown,
        seconds={seed: entry["seconds"] for seed, entry in fits.items()},
        failures=dict(sorted(work.failures.items())),
        provenance=list(environments.values()),
        details=next((entry["details"] for entry in fits.values()), {}),
        Cs=cell.parameters.get("Cs") or ([None] if per_c == 1 else list(Classifier.Cs[:per_c])),
    )
