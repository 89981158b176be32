"""Notes are sentences about a run, without their capital or full stop."""


class Caution(str):
    """A note that changes how far the result can be trusted, and so stands above it."""
