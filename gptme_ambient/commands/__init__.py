"""Each verb once, for the shell, for `/memory` and for the agent's tool."""
