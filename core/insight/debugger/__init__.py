"""The debugger, without widgets: search the input for calls, record one, and step through it."""
