"""Boruta: the decision rule, the loop over rounds, and the estimators."""
