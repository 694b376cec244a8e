#!/usr/bin/env bash
# Times what has no target in the benchmark, once each, and fails if a result is wrong.
# Needs Python, xmllint, GNU time and 5 GB of disk. From the repository's top folder: bash bench/others.sh
set -euo pipefail
examples=$PWD/examples/statements
mkdir -p bench/work
work=$(mktemp -d "$PWD/bench/work/others-XXXX")
trap 'rm -rf "$work"' EXIT
go build -o "$work/" ./starter
cd "$work"
export PATH=$work:$PATH TRANCHE_DATA=$work/data OUT=$work/out

# timed LABEL EXPECTED COMMAND... requires EXPECTED in what the command prints.
timed() {
	local label=$1 expected=$2
	shift 2
	sync
	/usr/bin/time -q -o time.txt -f '%e s, %M kB' "$@" >said.txt 2>&1 || true
	grep -q "$expected" said.txt || { head -c 2000 said.txt && false; }
	printf '%-44s %s\n' "$label" "$(cat time.txt)"
}

# fresh is timed, for a run in a new data folder.
fresh() {
	rm -rf data out
	timed "$1" "$2" starter run "$3" "$4"
}

python3 "$examples/generate.py" batch.xml --count 1000000
cp "$examples/statements.xsd" .
timed "check --schema" ': valid' starter check --schema statements.xsd batch.xml
timed "xmllint --stream --schema" validates xmllint --noout --stream --schema statements.xsd batch.xml
timed "try" '1000000 would be sent' starter try "$examples/flow.yaml" batch.xml

sed 's/format: jsonl/format: xml/' "$examples/flow.yaml" >xml.yaml
fresh "XML output" '1000000 sent' xml.yaml batch.xml
sed 's/format: jsonl/format: csv\n    rows: lines/' "$examples/flow.yaml" >csv.yaml
fresh "CSV output, a row for each line" '1000000 sent' csv.yaml batch.xml
sed -i 's/StatementType>/StatementtYpe>/g; s/PurposeCoded>/PurposecOded>/g' batch.xml
fresh "Every statement invalid" '1000000 invalid' "$examples/flow.yaml" batch.xml

awk 'BEGIN { print "id,amount"; for (i = 1; i <= 10000000; i++) printf "INV%09d,1.50\n", i }' >rows.csv
echo '{name: rows, read: {format: csv, key: id}, targets: {all: {dir: "${OUT}", per: document}}}' >rows.yaml
fresh "Ten million short rows" '10000000 sent' rows.yaml rows.csv
timed "status of those" '10000000 sent' starter status rows
timed "trace among those" sent starter trace INV009999999
