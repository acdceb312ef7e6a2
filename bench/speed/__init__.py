"""How fast dualjit tracks: beside CSRT, as the job grows, and stage by stage."""
