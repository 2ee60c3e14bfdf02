"""QuickJS in worker processes."""
