"""Works out what an edit can affect, so that each part of it gets a result."""
