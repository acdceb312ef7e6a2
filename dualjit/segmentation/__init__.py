"""Section 3.2 of the paper: background, colour models, superpixel graph and CRF."""
