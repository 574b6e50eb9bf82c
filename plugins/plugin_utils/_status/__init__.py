"""The status of a Viya that any tool has installed. `survey` reads the cluster, and `step` delivers the result."""
