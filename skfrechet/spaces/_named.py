"""Vectors and square matrices whose entries may come with names."""

import copy
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from .._utils.typing import Array
from .._utils.validation import RowError
from ._base import MetricSpace


class NamedSpace(MetricSpace):
    """A space whose objects, as dicts, Series or DataFrames, are matched by name."""

    names: tuple[Hashable, ...] | None = None
    """In a target's space, the names of the parts or variables, if they have any."""

    def prepare(self, data: Any) -> tuple[Self, Array]:
        """Return the space with the names that the objects carry, and the stack."""
        names = None
        if not isinstance(data, np.ndarray):
            data, names = _match_names(data, self.names)
        stack, space = self.validate(data), copy.copy(self)
        names = names or self.names
        space.names = names if len(names or ()) == stack.shape[1] else None
        return space, stack

    def prepare_table(self, values: Array, columns: Any) -> tuple[Self, Array]:
        """Name the entries after the columns, unless those are mere positions."""
        space, stack = self.prepare(values)
        if columns.is_unique and not isinstance(columns, pd.RangeIndex):
            space.names = tuple(columns)
        return space, stack

    def align(self, parts: Sequence[tuple[Self, Array]]) -> tuple[Self, list[Array]]:
        """Put the entries of all stacks that have names in one order."""
        first = next((space for space, _ in parts if space.names), self)
        names, ordered = first.names or (), []
        for space, stack in parts:
            if space.names and space.names != names:
                if set(space.names) != set(names):
                    raise ValueError(
                        f"The targets name different entries, {names} and "
                        f"{space.names}. Build one target and split it."
                    )
                order = [space.names.index(name) for name in names]
                for axis in range(1, stack.ndim):
                    stack = stack.take(order, axis)
            ordered.append((space, stack))
        return first, super().align(ordered)[1]


def _match_names(
    objects: Any, known: tuple[Hashable, ...] | None
) -> tuple[list[Any], tuple[Hashable, ...] | None]:
    """Return the objects with their entries in one order, and that order.

    A vector that lacks a name has 0 there, as in the result of ``value_counts``.
    """
    objects = [pd.Series(x) if isinstance(x, Mapping) else x for x in objects]
    labels = {
        row: x.keys()
        for row, x in enumerate(objects)
        if isinstance(x, pd.Series | pd.DataFrame)
    }
    if not labels:
        return objects, None
    found = dict.fromkeys(name for own in labels.values() for name in own)
    names = known if known and set(found) <= set(known) else tuple(found)
    for row, own in labels.items():
        item = objects[row]
        if not own.is_unique:
            raise RowError(row, "repeats a name. Make its labels unique.")
        if item.ndim == 1:
            objects[row] = item.reindex(list(names), fill_value=0)
        elif missing := [name for name in names if name not in own]:
            raise RowError(
                row,
                f"lacks the variable {missing[0]!r}. Keep the variables that all "
                "matrices have.",
            )
        elif len(item) == len(own):
            item = item.loc[own] if set(item.index) == set(own) else item
            order = own.get_indexer(list(names))
            objects[row] = item.to_numpy()[np.ix_(order, order)]
    return objects, names
