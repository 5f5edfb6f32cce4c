# A profile as objgrind writes it, to JSON: {"section": [{"column": cell}]}. Addresses are strings.
BEGIN { FS = "\t"; printf "{\"version\": [1" }
NR == 1 || !NF { next }
/^\[/ {
    split($0, columns, /[][ \t]+/)
    printf "],\n\"%s\": [", columns[2]
    rows = 0
    next
}
{
    printf "%s{", rows++ ? ",\n" : ""
    for (i = 1; i <= NF; i++) {
        cell = $i == "-" ? "null" : $i ~ /^([0-9]+$|")/ ? $i : "\"" $i "\""
        gsub(/\\x/, "\\u00", cell)
        printf "%s\"%s\": %s", (i > 1 ? ", " : ""), columns[i + 2], cell
    }
    printf "}"
}
END { print "]}" }
