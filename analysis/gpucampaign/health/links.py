"""A card's PCIe link and its NVLinks."""

from collections.abc import Callable

import numpy as np

from gpucampaign import stats
from gpucampaign.data.resultfile import Array
from gpucampaign.data.text import count

from . import rules
from .findings import Card, Cause, Finding
from .groups import Groups
from .pool import Pool
from .readings import Readings
from .transfers import MANY_REPLAYS, USUAL_LINK_SHARE

# The number of the rule "NVLinks".
_FEWEST_LINKED = 3


class Links:
    """`cards` are by the pool's rows. `open_results` are by device row and case."""

    def __init__(self, pool: Pool, cards: list[Card], open_results: Array) -> None:
        self._pool, self._cards = pool, cards
        own = pool.sources[0]
        self._campaign, self._rows = own.readings.campaign, own.rows
        self._open = open_results[own.rows]
        self._is_current = np.zeros(len(pool.origin), dtype=bool)
        self._is_current[: len(cards)] = [not card.superseded for card in cards]
        # A card's past counts only in the slot that it has now.
        self._places = Groups(pool.card, pool.key("host", "pci_bus_id"))
        self._has_pcie = pool.number("coherent_link") != 1

    def judge(self, excuses: Array) -> None:
        self._width()
        self._generation()
        self._replays(excuses[self._rows])
        self._nvlinks()

    def _has_any(self, read: Callable[[Readings], Array]) -> Array:
        return self._pool.by_row(lambda readings: np.isfinite(read(readings)).sum(axis=1) > 0)

    def _best_before(self, values: Array, among: Array | bool = True) -> Array:
        return -self._places.lowest(-values, ~self._is_current & among)

    def _last_of(self, chosen: Array) -> Array:
        """By row: whether it is the last of its card's chosen runs."""
        rows = np.flatnonzero(chosen[: len(self._cards)]).tolist()
        by_date = sorted(rows, key=lambda row: self._cards[row].date)
        last = {self._pool.card[row]: row for row in by_date}
        return np.isin(np.arange(len(chosen)), list(last.values()))

    def _name_links(self, form: str, values: Array) -> list[str]:
        """By row. A card keeps the name that its findings take as their subject."""
        names = [form.format(value) for value in values[: len(self._cards)]]
        for card, name in zip(self._cards, names, strict=True):
            card.link.add(name)
        return names

    def _width(self) -> None:
        """What the driver says that card and slot allow may fall with the link, so the card's past
        counts too."""
        pool, width = self._pool, self._pool.by_row(lambda readings: readings.transfers.width)
        widest, slot = pool.number("max_pcie_width"), pool.number("slot_pcie_width")
        allowed = np.where(slot > 0, np.fmin(widest, slot), np.nan)
        due = np.fmax(allowed, self._best_before(width))
        names = self._name_links("x{:.0f}", width)
        was_loaded = self._has_any(lambda readings: readings.number("pcie_width"))
        is_narrow = width < np.where(slot > 0, due, np.fmax(due, widest))
        for row in np.flatnonzero(self._has_pcie & self._is_current & is_narrow):
            card, own = self._cards[row], names[row]
            if width[row] < due[row]:
                source = "of card and slot" if due[row] == allowed[row] else "that it had before"
                text = f"the link runs at {own} against the x{due[row]:.0f} {source}"
                finding = rules.LINK_WIDTH.finding(Cause.LINK, text, subject=own)
                (card.failures if was_loaded[row] else card.warnings).append(finding)
            else:
                text = (
                    f"the link runs at {own} of the card's x{widest[row]:.0f}, in an unknown slot"
                )
                card.warnings.append(Finding(Cause.LINK, text))
        last = self._pool.by_row(lambda readings: readings.transfers.last_width)
        for row in np.flatnonzero(self._has_pcie & self._is_current & (last < width)):
            text = f"its link went from {names[row]} to x{last[row]:.0f} in the run; test it again"
            self._cards[row].doubts.append(Finding(Cause.UNFINISHED, text))

    def _generation(self) -> None:
        generation = self._pool.by_row(lambda readings: readings.transfers.generation)
        transferring = self._has_any(
            lambda readings: readings.time[:, readings.transfers.is_transfer]
        )
        is_last = self._last_of(transferring)
        allowed = self._pool.number("max_pcie_generation")
        due = np.fmax(allowed, self._best_before(generation, transferring & ~is_last))
        names = self._name_links("generation {:.0f}", generation)
        is_older = self._has_pcie & (generation < due)
        for row in np.flatnonzero(is_older & (is_last | self._is_current)):
            card, own = self._cards[row], names[row]
            source = "of card and slot" if due[row] == allowed[row] else "that it had before"
            text = f"the link runs at {own} against the generation {due[row]:.0f} {source}"
            finding = rules.LINK_GENERATION.finding(Cause.LINK, text, subject=own)
            (card.failures if is_last[row] else card.warnings).append(finding)

    def _total(self, name: str) -> Array:
        values = self._campaign.results.number(name)[self._rows]
        return np.asarray(np.nansum(values * self._open, axis=1).astype(int))

    def _replays(self, excuses: Array) -> None:
        """Reads the cards' scores, so their transfers must have been compared."""
        pool = self._pool
        pinned = [area for area in pool.areas if area.rule is rules.TRANSFERS]
        names = {area.name for area in pinned}
        sizes = np.zeros(len(pool.measures))
        for column in (column for area in pinned for column in pool.areas[area]):
            sizes[column] = pool.measures[column].case.bytes
        is_large = sizes > 0
        # A run's replays stand as long as its transfers do.
        stands = (is_large & pool.judged)[: len(self._cards)].any(axis=1)
        of_the_run = pool.sources[0].readings.transfers.replays[self._rows].astype(int)
        replays = np.where(stands, of_the_run, self._total("pcie_replays"))
        for row in np.flatnonzero(replays > 0):
            card, text = self._cards[row], f"{count(replays[row], 'replay')} during the campaign"
            shares = sizes / pool.time[row] / pool.link_rate[row]
            large = is_large & pool.judged[row]
            ratios = [score.ratio for score in card.scores if score.area in names]
            loss = 1 - min(ratios, default=stats.typical(shares[large]) / USUAL_LINK_SHARE)
            if replays[row] >= MANY_REPLAYS:
                card.note_cost(Cause.LINK, loss)
            if not (replays[row] >= MANY_REPLAYS and loss > rules.REPLAYS.limit):
                card.warnings.append(Finding(Cause.LINK, text))
                continue
            text += f", and its transfers lose {loss:.0%}"
            is_shared = pool.shared[row, is_large].any()
            if excuse := "other processes were using the card" if is_shared else excuses[row]:
                card.doubts.append(rules.REPLAYS.finding(Cause.SLOW, f"{text}; {excuse}", loss))
            else:
                card.failures.append(rules.REPLAYS.finding(Cause.LINK, text, loss))

    def _nvlinks(self) -> None:
        pool = self._pool
        links, up = pool.number("nvlinks"), pool.number("nvlinks_up")
        hosts, known = Groups(pool.key("host")), self._is_current & np.isfinite(up)
        # Instances of one board report the same links.
        voting = np.zeros_like(known)
        voting[np.flatnonzero(known)[np.unique(pool.board[known], return_index=True)[1]]] = True
        linked = hosts.count(voting & (up > 0))
        is_the_only_one = (hosts.count(voting & (up == 0)) == 1) & (linked >= _FEWEST_LINKED)
        beside = np.where((up > 0) | is_the_only_one, hosts.high_median(up, voting & (up > 0)), 0)
        before, usual = self._best_before(up), -stats.median(-up[known], low=True)
        is_short = (up < before) | (up < beside)
        for row in np.flatnonzero(known & (is_short | (up < usual) | ((up > 0) & (up < links)))):
            card, text = self._cards[row], f"{up[row]:.0f} of its {links[row]:.0f} links are up"
            if up[row] < before[row]:
                text += f", and {before[row]:.0f} were before"
            elif is_short[row]:
                text += f", and {beside[row]:.0f} on the others in its host"
            finding = rules.NVLINKS.finding(Cause.NVLINK, text, subject=f"{up[row]:.0f} up")
            (card.failures if is_short[row] else card.warnings).append(finding)
        errors = self._total("nvlink_errors")
        for row in np.flatnonzero(errors > 0):
            text = f"{count(errors[row], 'error')} during the campaign"
            self._cards[row].warnings.append(Finding(Cause.NVLINK, text))
