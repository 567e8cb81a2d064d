"""What a table's figures mean, in words: one long caption as the papers' suites have it, or a short one and a note."""

from benchmark import specs
from benchmark.messages import counted, listed
from benchmark.protocols.metrics import SECONDS
from benchmark.records.manifest import Manifest, Row

REBUILT = "*"
FILLED = "§"
CLUSTERED_BY = {"clusters": "the method itself", "affinity": "spectral clustering of its affinity"}


def long_caption(manifest: Manifest) -> str:
    rows = manifest.rows
    sentences = [manifest.table.caption.format(seeds=seeds(manifest))]
    if any(row.gives for row in rows):
        sentences.append(_clustering(rows))
    sentences += _protocol(manifest)
    if len({row.extra for row in rows}) == 2:
        sentences.append(f"Not in the paper: {listed(row.title for row in rows if row.extra)}.")
    return " ".join(sentences + rebuilt_note(rows) + filled_note(rows))


def short_caption(manifest: Manifest) -> tuple[str, str]:
    """The caption and the note. Where the user wrote the caption, ours begins the note."""
    suite = manifest.table
    form = manifest.form
    marks = "The best is bold, and the second underlined."
    sentences = [_subject(manifest), marks]
    if suite.protocol.scores_clusters and any(metric.of_clusters for metric in suite.metrics):
        sentences.append(_clustering(manifest.rows))
    note = [*_measuring(manifest), *_protocol(manifest), *_settings(manifest.rows)]
    if form and form.caption:
        note = sentences + note
        sentences = [form.caption]
    return " ".join(sentences), "" if form and not form.note else " ".join(note)


def _subject(manifest: Manifest) -> str:
    suite = manifest.table
    names = [metric.label or metric.heading for metric in suite.metrics if metric is not SECONDS]
    unit = " in percent" if any(metric.percent for metric in suite.metrics) else ""
    parts = [listed(names) + unit] if names else []
    if SECONDS in suite.metrics:
        parts.append("training time in seconds")
    what = ", and ".join(parts)
    has_spread = any(len(row.values(metric.name)) > 1 for row in manifest.rows for metric in suite.metrics)
    summary = "mean ± standard deviation" if has_spread and (not manifest.form or manifest.form.std) else "mean"
    sentence = f"{what[0].upper()}{what[1:]}: {summary} over {suite.spread.format(seeds=seeds(manifest))}"
    if len(suite.missing) > 1:
        return f"{sentence}, at each missing rate, which is the share of incomplete rows."
    if any(suite.missing):
        return f"{sentence}, at a missing rate of {suite.missing[0]:g}, which is the share of incomplete rows."
    return f"{sentence}."


def _clustering(rows: list[Row]) -> str:
    if all(row.gives == "clusters" for row in rows):
        return "Each method gives its own clusters."
    if not any(row.gives for row in rows):
        return "Each representation is clustered by k-means."
    groups = {way: [row.title for row in rows if row.gives == gives] for gives, way in CLUSTERED_BY.items()}
    parts = [f"from {way} for {listed(titles)}" for way, titles in groups.items() if titles]
    if any(row.scores and not row.gives for row in rows):
        parts.append("from k-means for the others")
    return f"Clusters come {listed(parts)}."


def _measuring(manifest: Manifest) -> list[str]:
    suite = manifest.table
    sentences = [suite.caption.format(seeds=seeds(manifest))]
    if suite.protocol.scores_clusters:
        sentences = ["Each seed is a new training, on all rows and without labels."]
        no_kmeans = all(row.gives == "clusters" for row in manifest.rows)
        measured = [metric for metric in suite.metrics if not (metric.of_clusters and no_kmeans)]
        sentences += dict.fromkeys(metric.method for metric in measured if metric.method)
    if any(suite.missing):
        sentences.append(
            "An incomplete row keeps at least one view, and lacks at least one. A seed gives every method the same "
            "mask, and a method with no randomness is fitted for each."
        )
    if SECONDS in suite.metrics:
        facts = [environment for row in manifest.rows for environment in row.provenance]
        machines = list(map(_machine, facts))
        where = f", on {listed(machines)}" if machines else ""
        sentences.append(f"Times are of one seed's fit{where}. Seeds that train together share their time.")
    return sentences


def _machine(environment: dict[str, str]) -> str:
    processor = environment.get("processor", "the processor")
    return processor if environment["device"] == "cuda" else f"one core of {processor}"


def _protocol(manifest: Manifest) -> list[str]:
    rows = manifest.rows
    sentences = []
    rescored = ", and only the scoring is re-seeded" if manifest.table.protocol.scoring_is_seeded else ""
    if once := [row.title for row in rows if row.deterministic]:
        where = " on complete views" if any(manifest.table.missing) else ""
        sentences.append(f"Fitted once{where}, having no randomness{rescored}: {listed(once)}.")
    if same := [row for row in rows if row.repeats_one_fit and row.gives != "clusters"]:
        sentences.append(f"Not a new training, as every seed gave the same output{rescored}: {_named(same, rows)}.")
    if same := [row for row in rows if row.repeats_one_fit and row.gives == "clusters"]:
        sentences.append(f"Every seed gave the same clusters: {_named(same, rows)}.")
    sentences.append(parameters_note(rows))
    if told := [row.title for row in rows if row.told]:
        sentences.append(f"Told the number of classes: {listed(told)}.")
    return sentences + list(dict.fromkeys(row.caveat for row in rows if row.caveat))


def _settings(rows: list[Row]) -> list[str]:
    """The options that a user's title hides."""
    sentences = []
    for row in rows:
        options = [f"{name}={text}" for name, text in specs.parse(row.method)[1].items() if name != "recipe"]
        if hidden := [option for option in options if option not in row.title]:
            sentences.append(f"“{row.title}” has {listed(hidden)}.")
    return list(dict.fromkeys(sentences))


def seeds(manifest: Manifest) -> str:
    return counted(len(manifest.seeds), "seed")


def parameters_note(rows: list[Row]) -> str:
    choices = {row.choice: [other for other in rows if other.choice == row.choice] for row in rows}
    usual, *unusual = sorted(choices, key=lambda choice: -len(choices[choice]))
    exceptions = "".join(f"; for {_named(choices[choice], rows)}, {choice}" for choice in unusual)
    return f"Parameters: {usual}{exceptions}."


def rebuilt_note(rows: list[Row]) -> list[str]:
    if any(row.data.rebuilt for row in rows):
        return [f"{REBUILT}Features rebuilt from the images, not the published ones."]
    return []


def filled_note(rows: list[Row]) -> list[str]:
    return [f"{FILLED}Given the observed mean in place of a missing view."] if any(row.filled for row in rows) else []


def _named(some: list[Row], rows: list[Row]) -> str:
    """Some of the rows, by method where that is exact, and otherwise by method and dataset."""
    titles = {row.title for row in some}
    places = {row.data.title for row in some}
    if len(some) == sum(row.title in titles for row in rows):
        return listed(row.title for row in some)
    if len(some) == sum(row.title in titles and row.data.title in places for row in rows):
        return f"{listed(row.title for row in some)} on {listed(row.data.title for row in some)}"
    return listed(f"{row.title} on {row.data.title}" for row in some)
