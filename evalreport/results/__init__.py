"""A finished report as frozen plain data, equal to its JSON. It holds thinned curves and no per-row arrays."""
