"""The libraries that map classes to tables, and the rows that an input asks for."""
