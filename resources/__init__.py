"""Files that ship with mapfold: JavaScript, samples and icons."""
