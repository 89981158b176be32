"""Engines turn a round's columns and shadows into importances."""
