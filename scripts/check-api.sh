#!/usr/bin/env bash
# Fails if the public packages no longer serve programs written against the commit named in config/api-baseline.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

JAPICMP=com.github.siom79.japicmp:japicmp:0.27.0:jar:jar-with-dependencies
PUBLIC_MODULES=runtime
PUBLIC_PACKAGES='io.jmpi;io.jmpi.train;mpi'

baseline=$(tr -d '[:space:]' <config/api-baseline)
if [[ -z $baseline ]]; then
    echo "API check: nothing to compare, since config/api-baseline names no release yet."
    exit
fi
if ! git rev-parse --quiet --verify "$baseline^{commit}" >/dev/null; then
    echo "API check: config/api-baseline names $baseline, which is no commit in this clone." \
        "Correct the file, or fetch the history: git fetch --unshallow --tags" >&2
    exit 1
fi

source scripts/jdk.sh
find_jdk
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Compiles the tree $1 and puts the classes of its public modules in the jar $2.
pack() {
    local module
    mkdir "$2.classes"
    (cd "$1" && mvn -B -q -pl "$PUBLIC_MODULES" -am compile)
    for module in ${PUBLIC_MODULES//,/ }; do
        cp -r "$1/$module"/target/classes/*/ "$2.classes"
    done
    "$JAVA_HOME/bin/jar" --create --file "$2" -C "$2.classes" .
}

mkdir "$work/baseline"
git archive "$baseline" | tar -x -C "$work/baseline"
pack "$work/baseline" "$work/old.jar"
pack . "$work/new.jar"
mvn -B -q -N dependency:copy "-Dartifact=$JAPICMP" "-DoutputDirectory=$work"

# Without --include-exclusively, the internal packages under io.jmpi would count as public too.
if "$JAVA_HOME/bin/java" -jar "$work"/japicmp-*.jar --old "$work/old.jar" --new "$work/new.jar" \
    --include "$PUBLIC_PACKAGES" --include-exclusively --ignore-missing-classes --only-modified \
    --error-on-binary-incompatibility --error-on-source-incompatibility; then
    echo "API check: compatible with $baseline."
else
    echo "API check: the changes above break programs written against $baseline. Keep the old forms working." >&2
    exit 1
fi
