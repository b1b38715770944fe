"""Pages for held calls, tool servers, policy and the stop switch."""
