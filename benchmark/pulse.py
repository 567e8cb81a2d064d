"""How far a fit is, for whoever runs it."""

from collections.abc import Callable

listeners: list[Callable[[float], None]] = []  # each hears the share of a stack's steps that are done
