#!/bin/sh
# Give this user a menu entry, the .mapfold file type and the mapfold command, all of which point
# at this folder. With --remove, take them away again.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/mapfold.desktop
icon=$data/icons/hicolor/scalable/apps/mapfold.svg
type=$data/mime/packages/mapfold.xml
link=$HOME/.local/bin/mapfold

add() {
    case $here in *[\"\`\$\\%]*)
        echo "Move this folder to a path without any of \" \` \$ \\ %" >&2
        exit 1
    esac
    install -Dm644 "$here/mapfold.svg" "$icon"
    install -Dm644 "$here/mapfold.xml" "$type"
    mkdir -p "$(dirname "$entry")" "$(dirname "$link")"
    {
        grep -v '^Exec=' "$here/mapfold.desktop"
        printf 'Exec="%s/mapfold-window" %%f\n' "$here"
    } >"$entry"
    if [ -e "$link" ]; then
        [ "$link" -ef "$here/mapfold" ] || echo "$link is another program's, and stays as it is."
    else
        ln -sf "$here/mapfold" "$link"
    fi
    echo "Installed. If you move $here, run this again."
}

remove() {
    rm -f "$entry" "$icon" "$type"
    if [ "$link" -ef "$here/mapfold" ]; then rm "$link"; fi
    echo "Removed. Your workspaces and $here are still there."
}

refresh() {
    if command -v "$1" >/dev/null && [ -d "$2" ]; then "$1" "$2"; fi
}

case $* in
"") add ;;
--remove) remove ;;
*) echo "usage: $0 [--remove]" >&2 && exit 2 ;;
esac
refresh update-mime-database "$data/mime"
refresh update-desktop-database "$data/applications"
