"""Whether memory is worth keeping: what happened, and how the arms of a holdout compare."""
