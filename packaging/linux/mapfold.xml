<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mapfold">
    <comment>mapfold workspace</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="mapfold"/>
    <glob pattern="*.mapfold"/>
  </mime-type>
</mime-info>
