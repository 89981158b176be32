"""The luck check: for each column, the chance that an unrelated one would look as good."""
