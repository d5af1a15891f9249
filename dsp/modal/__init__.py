"""Modal analysis with nobody picking poles: FRFs in, frequencies, damping and shapes out."""
