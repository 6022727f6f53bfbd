"""Operators that know graphs: they grow small networks one meaningful change at a time."""
