"""The `Database` that is a real MongoDB, over pymongo."""
