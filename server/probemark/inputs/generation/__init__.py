"""Makes, varies and simplifies whole inputs."""
