"""Complete nodes: their firmware, flashing it, and talking to them over a serial link."""
