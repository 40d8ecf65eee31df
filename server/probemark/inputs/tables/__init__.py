"""Tables, arrays and files of data as inputs: what they must hold, and how they are made, varied and shrunk."""
