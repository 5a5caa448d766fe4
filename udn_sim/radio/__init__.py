"""Path loss, antennas, shadowing and fading, and the compiled pass that measures them for every UE."""
