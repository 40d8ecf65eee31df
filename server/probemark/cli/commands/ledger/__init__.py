"""The commands that store witnesses and inputs."""
