"""`--slice auto`: half of the rows propose weak slices, and the other half confirms them."""
