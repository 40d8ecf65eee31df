"""What the solver is asked: the code, the inputs that its hints allow, and the form of the answer."""
