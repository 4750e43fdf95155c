"""Local linear weights, their gradient, binning and the choice of bandwidth."""
