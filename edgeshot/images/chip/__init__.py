"""Pictures on a microcontroller: the structs, what they cost, and the method in C."""
