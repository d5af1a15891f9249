"""A mock NI chassis under the real nidaqmx package, to test rig scripts without hardware."""
