"""Works out how a commit, the index and the work tree differ, and which of that a version can show."""
