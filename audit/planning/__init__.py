"""Planning a whole audit from measured sensitivities: by the monitor alone, and with a spot check. Pure."""
