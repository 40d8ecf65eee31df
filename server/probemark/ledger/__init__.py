"""What users store about their code. Storage only: nothing here runs it."""
