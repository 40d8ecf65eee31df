"""Worker processes: started, kept warm, cancelled and replaced."""
