"""The workspace file.

A thread checkpoints a log of over 4 MB after the write has returned.

On Unix, a process loses SQLite's locks when it closes any handle on the file, as `shutil.copy`
does. So mapfold also holds open-file-description locks, each on one byte. Windows keeps locks with
their handles and cannot rename an open file, so it needs only the first. A workspace that can be
written but not locked is refused.

- 2**42 + `owner`, a random number: this opening is alive, so its undo steps and temporary
  collections stay.
- SQLite's shared-lock byte, and byte 128 of `-shm`: the log must not be deleted or reset.
- Byte 2**41 of `-shm`, held alone: a write, a compaction or a checkpoint is under way.
- Byte 127 of `-shm`, SQLite's last read mark: this process is reading. SQLite does not start the
  log over, and other processes put off their checkpoints.
- 2**42 + 2**40 + a hash of the file's name and folder: the file is open under that name. A second
  name would get a second log.
- The same range of `-shm`, by a hash of the file's inode: the log belongs to that file. Another
  file in its place starts a new log.
- 2**42 + 2**41 + a hash of Linux's boot id, on a network drive: that computer has the file open, so
  others are refused.
"""
