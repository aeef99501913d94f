"""Questions put to a target that are not runs: a sweep over a set, and a probe of one case."""
