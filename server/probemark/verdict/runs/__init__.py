"""Evidence from running both versions on the same inputs."""
