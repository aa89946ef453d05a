"""Experiments: the same cases, run across models, personas and calling modes."""
