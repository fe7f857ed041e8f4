"""One or more result files as one matrix of devices by cases."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpucampaign.errors import InputError

from .cases import Case, describe_cases
from .events import Events
from .older_files import with_family_facts
from .resultfile import Array, Column, ResultFile, StrPath
from .tables import Part, Results, Table, join, renumber_runs
from .text import some
from .versions import version_names

FAILED_STATUSES = ("wrong", "error", "timeout")
_STAND_IN = " stand-in"


@dataclass(frozen=True)
class Model:
    """The device rows that should perform alike: one model, reached through one back end."""

    name: str
    arch: str
    backend: str
    label: str
    rows: Array
    card_count: int
    is_reference: bool = False
    position: int = 0  # among the models of its campaign, which gives it its colour


class Campaign:
    """Device rows follow one another; cases with equal id and source hash share a column."""

    def __init__(self, paths: Iterable[StrPath | ResultFile]) -> None:
        files = _open_each_once(paths)
        self.runs: list[dict[str, str]] = []
        self.parts: list[Part] = []
        case_columns = [with_family_facts(file.columns("cases", file.shape[1])) for file in files]
        known: dict[tuple[str, str, int], int] = {}
        row_count = 0
        for file, columns in zip(files, case_columns, strict=True):
            rows = row_count + np.arange(file.shape[0])
            places = _place_cases(Table(file.shape[1:], columns), known)
            self.parts.append(Part(file, rows, places, len(self.runs)))
            self.runs += [{**run, "file": file.path} for run in file.records("runs", "version")]
            row_count += file.shape[0]
        self.shape = row_count, len(known)
        self.part_of_row = np.repeat(np.arange(len(files)), [file.shape[0] for file in files])
        self.results = Results(self.shape, self.parts)
        self.devices = join(row_count, [(part.rows, _device_columns(part)) for part in self.parts])
        self.case_table = self._join_cases(case_columns)
        self._soaks: dict[tuple[ResultFile, str], Column | None] = {}
        self._cases_by_file = [
            Table(file.shape[1:], columns)
            for file, columns in zip(files, case_columns, strict=True)
        ]

    def _join_cases(self, tables: Sequence[dict[str, Column]]) -> Table:
        places = (part.columns for part in self.parts)
        return join(self.shape[1], list(zip(places, tables, strict=True)))

    @cached_property
    def parameters(self) -> Table:
        files = (part.file for part in self.parts)
        return self._join_cases([f.columns("cases/parameters", f.shape[1]) for f in files])

    @cached_property
    def cases(self) -> list[Case]:
        text = self.case_table.text
        kernels = np.array([case_id.partition("[")[0] for case_id in text("id")], dtype=object)
        versions = version_names(kernels, text("source_hash"), self.parts)
        return describe_cases(text, self.case_table.number, versions)

    @cached_property
    def time(self) -> Array:
        """The median time of every `ok` result, and NaN elsewhere."""
        median = self.results.number("median")
        usable = (self.results.text("status") == "ok") & np.isfinite(median) & (median > 0)
        return np.where(usable, median, np.nan)

    @cached_property
    def events(self) -> Events:
        return Events(self.parts, self.runs, self.devices, self.results)

    @property
    def planned(self) -> Array:
        """Which cases each device was asked to measure."""
        return self.events.planned

    @cached_property
    def failed(self) -> Array:
        return np.isin(self.results.text("status"), FAILED_STATUSES)

    @cached_property
    def bench(self) -> Array:
        """By file and case: the number that the cases which were sampled in turns share."""
        return self.setting("bench")

    @cached_property
    def soak_seconds(self) -> Array:
        """By file and case: how long a soak its job asked for."""
        seconds: Array = np.nan_to_num(self.setting("soak"))
        return seconds

    @cached_property
    def checks_every_launch(self) -> Array:
        """By file and case: whether its job set `check_every_launch`."""
        checks: Array = self.setting("check_every_launch") == 1
        return checks

    def setting(self, name: str) -> Array:
        """By file and case: a number of /cases, which two jobs may set differently."""
        numbers = np.full((len(self.parts), self.shape[1]), np.nan)
        for index, part in enumerate(self.parts):
            numbers[index, part.columns] = self._cases_by_file[index].number(name)
        return numbers

    @cached_property
    def cards(self) -> Array:
        """By device row: what identifies the card. Two rows may be one card in two campaigns."""
        text = self.devices.text
        names = []
        for row, uuid in enumerate(text("uuid")):
            slot = text("pci_bus_id")[row] or f"row {row}"
            names.append(uuid or f"{text('host')[row]}/{slot}")
        return np.array(names, dtype=object)

    @property
    def slots(self) -> Array:
        """By device row: its host and PCI address."""
        return np.asarray(self.devices.text("host") + "/" + self.devices.text("pci_bus_id"))

    @cached_property
    def boards(self) -> Array:
        """By device row: what identifies its board, which the instances of a divided card share."""
        return np.where(self.devices.text("mig_mode") == "enabled", self.slots, self.cards)

    @cached_property
    def models(self) -> list[Model]:
        """Every model with a name, oldest architecture first."""
        text = self.devices.text
        references = (self.devices.number("reference") == 1).tolist()
        keys = zip(text("arch"), self._model_names(), references, text("backend"), strict=True)
        rows_of: dict[tuple[str, str, bool, str], list[int]] = {}
        for row, key in enumerate(keys):
            rows_of.setdefault(key, []).append(row)
        backend_counts = Counter(
            (arch, name, is_reference) for arch, name, is_reference, _ in rows_of
        )
        # The length of the architecture's name puts sm_100 after sm_90.
        oldest_first = sorted(rows_of, key=lambda key: (len(key[0]), key))
        models = []
        for position, key in enumerate(oldest_first):
            arch, name, is_reference, backend = key
            label = f"{name} ({arch})" if arch else name
            if backend_counts[arch, name, is_reference] > 1:
                label += f", {backend}"
            if is_reference:
                label += ", reference"
            rows = np.array(rows_of[key])
            card_count = len(set(self.cards[rows]))
            models.append(
                Model(name, arch, backend, label, rows, card_count, is_reference, position)
            )
        return models

    def _model_names(self) -> Iterable[str]:
        text = self.devices.text
        columns = text("name"), text("mig_mode"), self.devices.number("sm_count"), self.is_stand_in
        for name, mig_mode, sm_count, is_stand_in in zip(*columns, strict=True):
            if is_stand_in:
                yield f"{name.removesuffix(_STAND_IN)}{_STAND_IN}"
            elif mig_mode == "enabled":
                # MIG slices of different sizes can bear one name.
                yield f"{name}, {sm_count:.0f} SMs"
            else:
                yield name or "unknown"

    @cached_property
    def is_stand_in(self) -> Array:
        """By device row: whether another card ran the model's code, under the model's limits."""
        return np.asarray(self.devices.text("stand_in") != "")

    def stand_in_caution(self) -> str:
        """Empty if all the cards are real."""
        if not self.is_stand_in.any():
            return ""
        real = some(sorted(set(self.devices.text("stand_in")[self.is_stand_in])))
        return f"A stand-in ran on another card ({real}), so its times say nothing about its model."

    def flagged(self, flag: str) -> Array:
        """Which results carry a flag."""
        return self.having_word("flags", {flag})

    def having_word(self, name: str, words: Set[str]) -> Array:
        """Which results have one of these words in a column of comma-separated lists."""
        lists = self.results.text(name)
        marked = {text for text in set(lists.flat) if not words.isdisjoint(text.split(","))}
        if not marked:
            return np.zeros(self.shape, dtype=bool)
        found = np.fromiter(map(marked.__contains__, lists.flat), dtype=bool, count=lists.size)
        return found.reshape(self.shape)

    def timed_rows(self, rows: Array, case: Case) -> Array:
        """Those of the device rows that have a time for the case."""
        timed: Array = rows[np.isfinite(self.time[rows, case.column])]
        return timed

    def series(self, group: str, name: str, row: int, column: int) -> Array:
        """One result's part of /samples/NAME or /soak/NAME."""
        prefix = {"samples": "sample", "soak": "soak"}[group]
        start = self.results.number(f"{prefix}_start")[row, column]
        count = self.results.number(f"{prefix}_count")[row, column]
        file = self.parts[self.part_of_row[row]].file
        if group == "soak" and count > 0 and start >= 0:
            # Every card's curve is wanted, and opening the file for each takes seconds in a fleet.
            if (file, name) not in self._soaks:
                self._soaks[file, name] = file.read(f"soak/{name}")
            if (whole := self._soaks[file, name]) is None:
                return np.full(int(count), np.nan)
            if start + count <= len(whole.values):
                return whole.values[int(start) : int(start + count)].copy()
        return read_series(file, f"{group}/{name}", start, count)


def words_in(lists: Array) -> set[str]:
    """The words of some cells that each hold a comma-separated list."""
    return {word for text in set(lists.flat) for word in text.split(",") if word}


def read_series(file: ResultFile, name: str, start: float, count: float) -> Array:
    if not (count > 0 and np.isfinite(start)):
        return np.empty(0)
    column = file.read(name, slice(int(start), int(start + count)))
    return np.full(int(count), np.nan) if column is None else column.values


def _open_each_once(paths: Iterable[StrPath | ResultFile]) -> list[ResultFile]:
    unique: dict[str, StrPath | ResultFile] = {}
    for path in paths:
        name = path.path if isinstance(path, ResultFile) else path
        unique.setdefault(os.path.realpath(name), path)
    if not unique:
        raise InputError("no result file was given")
    return [path if isinstance(path, ResultFile) else ResultFile(path) for path in unique.values()]


def _place_cases(cases: Table, known: dict[tuple[str, str, int], int]) -> Array:
    """The column of each of one file's cases; new ones are added to `known`."""
    repeats: Counter[tuple[str, str]] = Counter()
    places = []
    for key in zip(cases.text("id"), cases.text("source_hash"), strict=True):
        places.append(known.setdefault((*key, repeats[key]), len(known)))
        repeats[key] += 1
    return np.array(places, dtype=int)


def _device_columns(part: Part) -> dict[str, Column]:
    columns = part.file.columns("devices", len(part.rows))
    return {name: renumber_runs(name, column, part) for name, column in columns.items()}
