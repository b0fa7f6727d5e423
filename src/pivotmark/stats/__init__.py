"""Statistics on pivots."""
