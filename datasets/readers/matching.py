"""Pairs the rows of several files. Matching is a join on the ids; position serves only where ids cannot disagree."""

from collections.abc import Iterable
from itertools import combinations, product

import numpy as np
import pandas as pd

from benchmark.datasets.errors import DataError, some
from benchmark.datasets.readers.keys import Key
from benchmark.datasets.readers.request import Request

ABSENT = -1


def best_keys(keys: dict[str, list[Key]], request: Request) -> dict[str, Key]:
    """Of each file that offers ids, the ones to match by."""
    if request.by_position:
        return {}
    if request.ids and not any(key.chosen for own in keys.values() for key in own):
        raise DataError(f"ids={'+'.join(request.ids)} names no column. Give its heading, its number, or none.")
    best = {}
    for name, own in keys.items():
        shared = [key for key in own if is_shared(key, name, keys)]
        if offered := [key for key in own if key.declared or (key.is_distinct and key in shared)]:
            best[name] = max(offered, key=lambda key: _merits(key, key in shared))
    telling = {name: key for name, key in best.items() if not key.is_numbering}
    for name in [name for name in best if name not in telling]:
        if not any(_numbers_these(name, best[name], other, key, request) for other, key in telling.items()):
            del best[name]
    return best


def _merits(key: Key, shared: bool) -> tuple[bool, ...]:
    """The weightiest first. Unnamed integers may be an index that pandas or R left behind."""
    return key.chosen, not key.is_numbering, shared, key.is_distinct, key.is_text or key.is_headed


def is_shared(key: Key, name: str, keys: dict[str, list[Key]]) -> bool:
    return any(key.meets(other) for other in of_other_files(name, keys) if other.is_distinct == key.is_distinct)


def of_other_files(name: str, keys: dict[str, list[Key]]) -> list[Key]:
    return [key for file, own in keys.items() if file != name for key in own]


def _numbers_these(name: str, numbering: Key, other: str, key: Key, request: Request) -> bool:
    """Row numbers are ids where another file lists the same ones."""
    ours, theirs = set(numbering.loosely), set(key.loosely)
    if numbering.is_index and ours == theirs:
        raise DataError(
            f"{name} has a plain index, and {other} the same numbers in another order. To pair the rows by index: "
            f"{request.option(ids='index')}\nBy position: {request.option(ids='none')}"
        )
    is_header = numbering.column is None and not numbering.is_index
    if (ours < theirs or theirs < ours) and numbering.title != key.title and not (is_header and request.samples):
        raise DataError(
            f"the row numbers of {name} may or may not be the ids of {other}. "
            f"If they are: {request.option(ids=numbering.name)}. If not, save the ids with it."
        )
    return ours <= theirs or theirs <= ours


def pair(lengths: dict[str, int], keys: dict[str, Key], sheet: str | None, request: Request) -> dict[str, np.ndarray]:
    """For each file, its row for each sample, in the first view's order. The sheet may list more samples, or fewer."""
    views = [name for name in keys if name != sheet]
    if not views:
        return _by_position(lengths, request)
    ids = _comparable(keys, request)
    first = views[0]
    rows = {name: _rows_of(name, first, ids, keys, name == sheet, lengths, request) for name in ids}
    if request.unmatched == "missing" and not all(set(ids[name]) == set(ids[first]) for name in views):
        return _outer_join(views, ids, lengths, request)
    shared = np.all([rows[name] != ABSENT for name in views], axis=0)
    for name in views:
        if (shared.sum() < lengths[name] or not shared.all()) and request.unmatched != "drop":
            raise _overlap_in_part(views, ids, keys, request)
    rows = {name: found[shared] for name, found in rows.items()}
    for name, found in rows.items():
        listed = found[found != ABSENT]
        if moved := bool((np.diff(listed) < 0).any()):
            request.note(f"{name}: rows were put in the order of the ids of {first}")
        if left_out := lengths[name] - len(np.unique(listed)):
            request.note(f"{name}: {left_out} of its {lengths[name]} rows are left out, as a view lacks their ids")
        if (without := [other for other in lengths if other not in ids]) and (moved or (left_out and name != sheet)):
            raise DataError(
                f"{first} and {name} list their ids in different orders, and {some(without)} cannot be matched to "
                "either. Give every file the ids."
            )
    unkeyed = {name: length for name, length in lengths.items() if name not in ids}
    return _by_position({first: lengths[first]} | unkeyed, request) | rows


def _outer_join(
    views: list[str], ids: dict[str, pd.Index], lengths: dict[str, int], request: Request
) -> dict[str, np.ndarray]:
    """Every sample that any view has: the first view's, and then those that each later one adds."""
    if without := [name for name in lengths if name not in ids]:
        raise DataError(f"the views list other ids, so {some(without)} cannot be paired by position. Give it the ids.")
    if repeating := [name for name in ids if not ids[name].is_unique]:
        raise DataError(f"{repeating[0]} repeats ids. Give each sample its own id, and one row.")
    every = ids[views[0]].append([ids[name] for name in views[1:]]).unique()
    request.note(f"the samples are the {len(every)} that any view has, those of {views[0]} first")
    return {name: ids[name].get_indexer(every) for name in ids}


def _comparable(keys: dict[str, Key], request: Request) -> dict[str, pd.Index]:
    """The ids as they are, or loosely if that keeps them apart and matches more."""
    exact = {name: key.ids for name, key in keys.items()}
    loose = {name: key.loosely for name, key in keys.items()}
    keeps_apart = all(loose[name].nunique() == exact[name].nunique() for name in keys)
    if not keeps_apart or len(_common(loose.values())) <= len(_common(exact.values())):
        return exact
    request.note("ids were matched without regard to letter case, or to dashes, dots and spaces")
    return loose


def _common(ids: Iterable[pd.Index]) -> set[str]:
    return set.intersection(*map(set, ids))


def _rows_of(
    name: str,
    first: str,
    ids: dict[str, pd.Index],
    keys: dict[str, Key],
    is_sheet: bool,
    lengths: dict[str, int],
    request: Request,
) -> np.ndarray:
    if ids[name].equals(ids[first]):
        return np.arange(len(ids[name]))
    if not ids[name].isin(ids[first]).any():
        hint = f" To pair the rows by position: {request.option(ids='none')}" if len(set(lengths.values())) == 1 else ""
        if request.path and not request.samples and not hint:
            hint = f" If the samples are in columns: {request.option(samples='columns')}"
        raise DataError(
            f"{first} and {name} share no id: one has {keys[first].written[0]}, and the other {keys[name].written[0]}. "
            f"Spell them alike, or name the right column with ids=NAME.{hint}"
        )
    guessed = [key.title for key in (keys[first], keys[name]) if not (key.is_text or key.chosen or key.never_a_feature)]
    if len(set(guessed) - {""}) == 2:
        raise DataError(
            f"{guessed[0]} of {first} and {guessed[1]} of {name} hold the same integers. If they are ids: "
            f"{request.option(ids=guessed)}\nIf they are features: {request.option(keep=guessed)}"
        )
    # Replicates may share a row of the sheet.
    for file in [name] if is_sheet else [first, name]:
        if repeated := list(keys[file].written[ids[file].duplicated()]):
            raise DataError(
                f"{file} repeats ids ({some(list(dict.fromkeys(repeated)), 3)}), and {first} and {name} do not list "
                "them in one order. Give each sample its own id, and one row."
            )
    return ids[name].get_indexer(ids[first])


def _overlap_in_part(views: list[str], ids: dict[str, pd.Index], keys: dict[str, Key], request: Request) -> DataError:
    everywhere = _common(ids[name] for name in views)
    strays = {name: list(keys[name].written[~ids[name].isin(everywhere)]) for name in views}
    listing = "; ".join(f"{name} has {some(own, 3)}" for name, own in strays.items() if own)
    return DataError(
        f"the views list other ids, beside the {len(everywhere)} that all have: {listing}. Correct them, or keep the "
        f"shared ones alone: {request.option(unmatched='drop')}\nIf the others really lack a view: "
        f"{request.option(unmatched='missing')}"
    )


def _by_position(lengths: dict[str, int], request: Request) -> dict[str, np.ndarray]:
    if len(set(lengths.values())) > 1:
        sizes = some([f"{name} has {length}" for name, length in lengths.items()], 12)
        hints = ""
        if request.path and not request.header and np.ptp(list(lengths.values())) == 1:
            hints = f" If a first line was misjudged, say whether it is a header: {request.either('header')}"
        raise DataError(
            f"unequal lengths: {sizes} rows, without the empty ones. Give every file a row for each sample, with NA "
            f"where it lacks that view.{hints}"
        )
    return {name: np.arange(length) for name, length in lengths.items()}


def cross_check(
    keys: dict[str, list[Key]], rows: dict[str, np.ndarray], best: dict[str, Key], request: Request
) -> None:
    """Once they are paired, two files must agree on any other names that both have."""
    for name, other in combinations(keys, 2):
        by_ids = name in best and other in best
        if request.by_position or (by_ids and request.ids) or ABSENT in rows[name] or ABSENT in rows[other]:
            continue
        for key, its in product(keys[name], keys[other]):
            if key.title != its.title or key.counts_up or (by_ids and its.counts_up):
                continue
            ours, theirs = key.ids.to_numpy()[rows[name]], its.ids.to_numpy()[rows[other]]
            if np.array_equal(ours, theirs) or sorted(ours) != sorted(theirs):
                continue
            if not by_ids:
                raise DataError(
                    f"{name} and {other} both have the values of column {key.name}, in different orders. Give every "
                    f"file the ids, or if the rows do belong together: {request.option(ids='none')}"
                )
            if key.is_distinct and key.title:
                raise DataError(
                    f"the columns {best[name].name} and {key.name} pair the rows of {name} and {other} differently. "
                    f"Choose: {request.either('ids', [best[name].name, key.name])}"
                )
