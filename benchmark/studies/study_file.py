"""From a study file, and the options that override it, to a study."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path

from benchmark import specs
from benchmark.datasets.card import cards
from benchmark.messages import UsageError, say, unknown
from benchmark.methods.registry import BUILT_IN
from benchmark.studies.reported import read_reported
from benchmark.studies.schema import FigureSection, Shown, StudyFile, TableSection, read_file
from benchmark.studies.study import DEFAULT, Exhibit, Named, Options, Study, form_of, of_suites
from benchmark.studies.suites import SUITES, Suite, select

# A name is also a file's, a LaTeX label and an MLflow tag. These are taken by other files and tags.
TAKEN = re.compile(r"comparison|sweeps|pending|replaced|figures-.*", re.IGNORECASE)
MOST_POINTS = 1000  # of a grid


def read_study(path: Path, options: Options) -> Study:
    file = read_file(path)
    if not (file.suites or file.tables or file.figures):
        file.tables = {"main": TableSection()}
    _check_names(path, file)
    reader = _Reader(path, file, options)
    with _within(path, "suites"):
        suites = reader.suites()
    exhibits: list[Exhibit | None] = [*suites]
    for name, table in file.tables.items():
        with _within(path, f"tables.{name}"):
            exhibits.append(reader.table(name, table))
    for name, figure in file.figures.items():
        with _within(path, f"figures.{name}"):
            exhibits.append(reader.figure(name, figure))
    names = [*(exhibit.suite.table_name for exhibit in suites), *file.tables, *file.figures]
    for name in options.only:
        if name.lower() not in map(str.lower, names):
            raise unknown("table or figure", name, names)
    chosen = _narrowed([exhibit for exhibit in exhibits if exhibit], options.only)
    if not chosen:
        which = " that --only names" if options.only else ""
        raise UsageError(f"No table or figure of {path}{which} has the datasets and methods that the options name.")
    return Study(
        exhibits=chosen,
        tune=options.tune if options.tune is not None or options.recipes else file.tune,
        untuned=options.tune is None and (options.recipes or file.recipes) == "untuned",
        path=path,
        out=path.parent / Path(file.out).expanduser() if file.out else None,
        data_dir=path.parent / Path(file.data_dir).expanduser() if file.data_dir else None,
        declared=frozenset([*((True, name) for name in file.tables), *((False, name) for name in file.figures)]),
    )


class _Names:
    """The file's datasets or methods, and those that the options put in their place."""

    def __init__(self, pairs: list[tuple[str, str]], overriding: list[Named], folder: Path, vary: bool) -> None:
        self.folder = folder
        self.vary = vary  # `Ours[alpha=0]` is a variant of `Ours`
        self.built_in = [*BUILT_IN, DEFAULT] if vary else list(cards())
        self.known: dict[str, Named] = {}
        redefined = {each.title: each for each in overriding if each.title}
        for title, text in pairs:
            # A method with a line of its own is tuned on its own.
            self.known[title or text] = redefined.get(title) or replace(self._find(text, title), base=None)
        self.every = list(self.known.values())
        self.overridden = bool(overriding)
        if overriding:
            self.every = [each for given in overriding for each in self._meant(given)]

    def chosen(self, pairs: list[tuple[str, str]]) -> list[Named] | None:
        """Of a table or figure. None if the options leave it none."""
        if not pairs:
            return self.every
        for name in (specs.parse(text)[0] for _, text in pairs if text not in self.known):
            is_a_path = re.search(r"[./:]", name) or (self.folder / name).exists()
            if not is_a_path and name not in self.known and name.lower() not in self.built_in:
                raise unknown("method" if self.vary else "dataset", name, [*self.known, *self.built_in])
        own = [self._find(text, title) for title, text in pairs]
        if not self.overridden:
            return own
        return [each for each in own if any(map(self._is_named, (each, each.base or each)))] or None

    def _is_named(self, entry: Named) -> bool:
        return any((entry.given, entry.changes) == (other.given, other.changes) for other in self.every)

    def aliases(self, pairs: list[tuple[str, str]]) -> dict[str, str]:
        """Each way to name a dataset, with its title in the table that has these pairs."""
        found = {name: name for name in cards()}
        entries = [*self.known.items(), *((text, self._find(text, title)) for title, text in pairs)]
        for text, entry in entries:
            spec = entry.given if isinstance(entry.given, str) else text
            shown = entry.title or (spec.lower() if spec.lower() in cards() else specs.stem(spec))
            found |= {spec: shown, text: shown, shown: shown}
        return {card.title: found[name] for name, card in cards().items()} | found

    def _meant(self, given: Named) -> list[Named]:
        if not isinstance(given.given, str) or given.title:
            return [given]
        if self.vary and given.given == DEFAULT and self.known:
            return list(self.known.values())
        if specs.parse(given.given)[0] in self.known:
            return [self._find(given.given, "")]
        return [next((each for each in self.known.values() if each.given == given.given), given)]

    def _find(self, text: str, title: str) -> Named:
        if found := self.known.get(text):
            return replace(found, title=title or found.title)
        name, changes = specs.parse(text)
        if name in self.known and self.vary:
            return self.known[name].varied(changes, title or text)
        if name in self.known and isinstance(spec := self.known[name].given, str):
            path, options = specs.parse(spec)
            return Named(specs.written(path, options | changes), title or text, self.known[name].folder)
        return Named(text, title, self.folder)


class _Reader:
    def __init__(self, path: Path, file: StudyFile, options: Options) -> None:
        if len(select(options.suites)) > 1 and (file.tables or file.figures):
            raise UsageError("Beside a study file, --suite takes one suite, for all of its tables.")
        self.path = path
        self.file = file
        self.options = options
        self.datasets = _Names(file.datasets, options.datasets, path.parent, vary=False)
        self.methods = _Names(file.methods, options.methods, path.parent, vary=True)
        self.tables: dict[str, Exhibit] = {}

    def suites(self) -> list[Exhibit]:
        """As `run --suite` sets them."""
        if not self.file.suites:
            return []
        options = replace(
            self.options,
            suites=self.options.suites or self.file.suites,
            datasets=self.datasets.every,
            methods=self.methods.every,
            missing=self.options.missing or self.file.missing,
            seeds=self.options.seeds or self.file.seeds,
        )
        exhibits = of_suites(options).exhibits
        for name in (exhibit.suite.name for exhibit in exhibits):
            if name in map(str.lower, [*self.file.tables, *self.file.figures]):
                raise UsageError(f"{name} also names a table or figure of the file: rename that.")
        self.tables |= {exhibit.suite.name: exhibit for exhibit in exhibits}
        return exhibits

    def table(self, name: str, section: TableSection) -> Exhibit | None:
        suite = self._suite(section)
        form = form_of(
            suite,
            name,
            self.options.metrics or section.metrics,
            self.options.layout or section.layout,
            self.options.missing or section.missing or self.file.missing,
            study=self.path.name,
            typed=str(self.path),
            position=list(self.file.tables).index(name),
            **section.model_dump(include={"caption", "note", "std", "decimals"}),
        )
        if section.reported:
            aliases = self.datasets.aliases(section.datasets)
            form = replace(form, reported=read_reported(self.path.parent / section.reported, aliases, suite.protocol))
        if exhibit := self._exhibit(suite.shaped(form), section):
            self.tables[name] = exhibit
        return exhibit

    def figure(self, name: str, section: FigureSection) -> Exhibit | None:
        facts = {"kind": section.kind, "study": self.path.name, "position": list(self.file.figures).index(name)}
        if any(table.lower() == name.lower() and each.suite.missing for table, each in self.tables.items()):
            raise UsageError("the table of that name has a figure of its own, against the missing rate: rename one.")
        if section.kind == "ranks":
            return self._ranks(name, section, facts)
        suite = self._suite(section)
        if section.kind == "tsne" and not suite.protocol.scores_clusters:
            raise UsageError(f"a t-SNE is coloured by class, and the {suite.name} suite has no one class to a sample.")
        metrics = section.metrics or [suite.metrics[0].name]
        form = form_of(suite, name, metrics, None, section.missing, grid=section.grid, views=section.views, **facts)
        if not (exhibit := self._exhibit(suite.shaped(form), section)):
            return None
        if section.kind != "grid":
            return replace(exhibit, suite=replace(exhibit.suite, seeds=1))
        points = list(product(*section.grid.values()))
        if len(points) > MOST_POINTS or len(set(map(repr, points))) < len(points):
            raise UsageError(f"a grid has each value once, and at most {MOST_POINTS:,} points.")
        (method,) = exhibit.methods
        if method.given == DEFAULT:
            raise UsageError("a grid varies one method, and default is several.")
        changes = [dict(zip(section.grid, map(specs.text_of, point), strict=True)) for point in points]
        return replace(exhibit, methods=[method.varied(each, method.title) for each in changes])

    def _ranks(self, name: str, section: FigureSection, facts: dict) -> Exhibit | None:
        known = self.file.tables | self.tables
        if section.table not in known:
            raise unknown("table", section.table, known)
        if section.table not in self.tables:
            return None
        suite = self.tables[section.table].suite
        shown = [metric.name for metric in suite.metrics]
        metric = section.metrics[0].lower() if section.metrics else shown[0]
        if metric not in shown:
            if self.options.metrics:
                return None
            raise unknown("metric", metric, shown, f"the table {section.table}")
        return Exhibit(suite.shaped(form_of(suite, name, [metric], None, table=section.table, **facts)), [], [])

    def _suite(self, section: Shown) -> Suite:
        if section.suite not in SUITES:
            raise unknown("suite", section.suite, SUITES)
        (suite,) = select(self.options.suites or [section.suite])
        return replace(suite, seeds=self.options.seeds or section.seeds or self.file.seeds or suite.seeds)

    def _exhibit(self, suite: Suite, section: Shown) -> Exhibit | None:
        datasets = self.datasets.chosen(section.datasets)
        methods = self.methods.chosen(section.methods)
        if datasets is None or methods is None:
            say(f"Left out, as the options name none of its datasets or methods: {suite.table_name}.")
            return None
        return Exhibit(suite, datasets, methods)


def _narrowed(exhibits: list[Exhibit], only: list[str]) -> list[Exhibit]:
    """A table and its diagrams of ranks go together, so that they never disagree."""

    def source(exhibit: Exhibit) -> tuple[str, str]:
        form = exhibit.suite.form
        if form and form.table:
            return "table", form.table
        return form.kind if form else "table", exhibit.suite.table_name

    names = [name.lower() for name in only]
    wanted = {source(each) for each in exhibits if each.suite.table_name.lower() in names}
    return [each for each in exhibits if not only or source(each) in wanted]


def _check_names(path: Path, file: StudyFile) -> None:
    for names in (list(file.tables), list(file.figures)):
        for name in names:
            if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII) or TAKEN.fullmatch(name):
                raise UsageError(f"{path}: {name!r} cannot name a file. Use another, of letters, digits, - and _.")
            if [other.lower() for other in names].count(name.lower()) > 1:
                raise UsageError(f"{path}: {name!r} would share its files with another: rename one.")


@contextmanager
def _within(path: Path, section: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{path}, {section}: {error}") from None
