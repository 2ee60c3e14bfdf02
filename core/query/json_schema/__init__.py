"""`$jsonSchema`: draft 4 of JSON Schema, with MongoDB's additions and omissions."""
