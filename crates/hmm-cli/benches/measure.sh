#!/usr/bin/env bash
# The time and the peak memory of the command on large files. It needs GNU time.
#
#     crates/hmm-cli/benches/measure.sh [MEGABYTES]    # 5000 by default, written under $TMPDIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
megabytes=${1:-5000}
cargo build --quiet --release --manifest-path "$root/Cargo.toml" --package hmm-cli
PATH=$root/target/release:$PATH
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

# Real speech, with 12 columns of about 9 characters, repeated under new ids.
train=$root/examples/data/japanese-vowels-train.csv
test=$root/examples/data/japanese-vowels-test.csv
hmmkit fit "$train" --states 5 --topology left-right -o speakers.json --quiet
hmmkit fit "$train" --states 5 --no-labels -o pooled.json --quiet
awk -F, -v bytes="${megabytes}e6" '
    NR == 1 { print; next }
    { id[NR] = $1; rest[NR] = substr($0, length($1) + 1) }
    END {
        for (first = 0; written < bytes + 0; first += id[NR] + 1)
            for (row = 2; row <= NR; row++) {
                line = (first + id[row]) rest[row]
                print line
                written += length(line) + 1
            }
    }' "$test" > corpus.csv
head -n 1000000 corpus.csv > part.csv

measure() {
    local title=$1 file=$2
    shift 2
    command time --format '%e %M' --output cost hmmkit "$@" "$file" --quiet > /dev/null
    awk -v title="$title" -v bytes="$(wc -c < "$file")" '{
        printf "| %s | %.0f MB | %.2f s | %.0f MB/s | %.0f MB |\n",
            title, bytes / 1e6, $1, bytes / 1e6 / $1, $2 * 1024 / 1e6
    }' cost
}

echo '| Job | File | Time | Rate | Peak memory |'
echo '|---|--:|--:|--:|--:|'
measure 'score' corpus.csv score pooled.json
measure 'classify, 9 classes' corpus.csv classify speakers.json
for command in decode filter smooth; do
    measure $command part.csv $command pooled.json
done

# Under another name, the ids and the labels no longer cut the file into sequences.
printf 'no,other' | dd of=corpus.csv conv=notrunc status=none
measure 'score, as one sequence' corpus.csv score pooled.json
measure 'classify, as one sequence' corpus.csv classify speakers.json
