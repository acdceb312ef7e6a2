"""How well dualjit tracks: the paper's experiments, our additions, and the peers."""
