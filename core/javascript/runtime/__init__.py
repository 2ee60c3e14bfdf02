"""QuickJS, with the instrumentation and the services that code run in it gets."""
