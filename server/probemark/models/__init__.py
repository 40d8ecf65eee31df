"""Language models behind one interface. They write text; nothing here runs it."""
