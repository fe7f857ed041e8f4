"""Statistics over groups of like values, each given back in the shape of the values."""

import numpy as np

from gpucampaign.data.resultfile import Array

# A value that has only just joined the leaders must not move their mean towards itself.
_CORE = 0.7


def codes(values: Array) -> Array:
    """Small integers that are equal where the values are. Absent numbers equal each other."""
    if values.dtype != object:
        return np.unique(values, return_inverse=True)[1].reshape(values.shape)
    known = {text: code for code, text in enumerate(dict.fromkeys(values.flat))}
    return np.fromiter(map(known.__getitem__, values.flat), int, values.size).reshape(values.shape)


class Groups:
    """Two places are in one group if every key is equal there. Keys are small integers, and are
    broadcast against each other."""

    def __init__(self, *keys: Array) -> None:
        combined = np.zeros((), dtype=np.int64)
        for key in keys:
            combined = combined * (int(key.max(initial=0)) + 1) + key
        self._group = codes(combined)
        self._size = int(self._group.max(initial=0)) + 1

    def count(self, chosen: Array) -> Array:
        counts: Array = np.bincount(self._group[chosen], minlength=self._size)[self._group]
        return counts

    def has_other(self, names: Array, chosen: Array) -> Array:
        """Whether a chosen place of the group has another name than this one."""
        names = np.broadcast_to(names, self._group.shape)
        lowest, highest = np.full(self._size, np.iinfo(int).max), np.full(self._size, -1)
        np.minimum.at(lowest, self._group[chosen], names[chosen])
        np.maximum.at(highest, self._group[chosen], names[chosen])
        other: Array = (lowest[self._group] < names) | (highest[self._group] > names)
        return other

    def _sorted(self, values: Array, chosen: Array) -> tuple[Array, Array, Array, Array]:
        """The chosen values by group and size, with a NaN after them; their flat places; and each
        group's start and length."""
        places = np.flatnonzero(chosen & np.isfinite(values))
        picked, groups = (
            np.broadcast_to(values, chosen.shape).flat[places],
            self._group.flat[places],
        )
        order = np.lexsort((picked, groups))
        lengths = np.bincount(groups, minlength=self._size)
        return np.append(picked[order], np.nan), places[order], lengths.cumsum() - lengths, lengths

    def lowest(self, values: Array, chosen: Array) -> Array:
        ordered, _, starts, lengths = self._sorted(values, chosen)
        return np.asarray(ordered[np.where(lengths > 0, starts, -1)][self._group])

    def low_median(self, values: Array, chosen: Array) -> Array:
        """Of two middle values the lower. NaN in a group that has no chosen value."""
        ordered, _, starts, lengths = self._sorted(values, chosen)
        middle: Array = ordered[np.where(lengths > 0, starts + (lengths - 1) // 2, -1)]
        return np.asarray(middle[self._group])

    def high_median(self, values: Array, chosen: Array) -> Array:
        return -self.low_median(-values, chosen)

    def leaders(
        self, values: Array, chosen: Array, reach: float, doubt: float = 0.0
    ) -> tuple[Array, Array]:
        """The mean of the lowest values of each group, less any far from their median, and how
        many they are.

        From the lowest up, a value joins them while it is within `reach`, plus `doubt` over their
        number, of the median so far. Nothing is its own yardstick: a place that joined gets the
        mean and the number of the others, unless it is alone.
        """
        ordered, places, starts, lengths = self._sorted(values, chosen)
        groups = self._group.flat[places]
        first = starts[groups]
        rank = np.arange(len(places)) - first
        so_far = (ordered[first + (rank - 1) // 2] + ordered[first + rank // 2]) / 2
        too_far = (rank > 0) & (ordered[:-1] - so_far > reach + doubt / np.maximum(rank, 1))
        np.minimum.at(lengths, groups[too_far], rank[too_far])

        joined = lengths[groups]
        median = (ordered[first + (joined - 1) // 2] + ordered[first + joined // 2]) / 2
        in_core = (rank < joined) & (np.abs(ordered[:-1] - median) <= _CORE * (reach + doubt / 2))

        def sum_of_others(weights: Array, members: Array) -> Array:
            sums = np.bincount(groups[members], weights[members], self._size).astype(float)
            has_company = members & (np.bincount(groups, members, self._size)[groups] > 1)
            found: Array = sums[self._group]
            found.flat[places[has_company]] -= weights[has_company]
            return found

        ones = np.ones(len(places))
        in_mean = sum_of_others(ones, in_core)
        centre = sum_of_others(ordered[:-1], in_core) / np.where(in_mean > 0, in_mean, np.nan)
        return centre, sum_of_others(ones, rank < joined)
