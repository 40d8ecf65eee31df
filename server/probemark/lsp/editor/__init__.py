"""The connection to the editor: its capabilities, options and buffers."""
