"""What pages need of the sample, worked out while it is at hand."""
