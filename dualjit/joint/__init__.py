"""Section 4 of the paper: what ties tracking and segmentation together."""
