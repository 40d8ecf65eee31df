"""How each framework is started, lists its entry points, signs a user in and takes a request."""
