"""One interface to NI-DAQmx, serial and simulated devices."""
