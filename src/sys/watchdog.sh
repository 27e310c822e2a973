# Reads the id of a session leader, and ends that session unless a second line follows.
trap '' HUP INT TERM
read -r leader && [ "$leader" -gt 1 ] || exit
read -r _ && exit

# Ninja gives each job a process group of its own, so where /proc allows, go by session.
signal() {
    name=$1
    [ -r /proc/self/stat ] || { kill -"$name" -"$leader"; return; }
    left=1
    for stat in /proc/[0-9]*/stat; do
        read -r line <"$stat" || continue
        set -- ${line##*) }
        [ "$4" = "$leader" ] && [ "$1" != Z ] && kill -"$name" "${line%% *}" && left=0
    done
    return $left
}

# Build tools get a moment to delete half-written outputs.
kill -TERM -"$leader"
for _ in 1 2 3 4 5 6 7 8 9 10; do
    signal 0 || exit
    sleep 0.1
done
for _ in 1 2 3 4 5; do
    signal KILL || exit
done
