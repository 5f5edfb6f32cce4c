# Prints each part of a guard in an innermost generated loop that does not depend on that loop.
# The translator indents its own lines, so they give the nesting.
{ match($0, /^ */); indent = RLENGTH }
/^ *for \([a-z_]* xfor_t/ { iterator = $3; loop_indent = indent; found = "" }
/^ +}$/ && iterator && indent == loop_indent { printf "%s", found; iterator = "" }
/^ *if \(.*\) \{$/ && !/xfor_done/ && iterator {
    guards++
    text = $0; sub(/^ *if \(/, "", text); sub(/\) \{$/, " \\&\\& ", text)
    depth = 0; start = 1
    for (i = 1; i <= length(text); i++) {
        depth += (substr(text, i, 1) == "(") - (substr(text, i, 1) == ")")
        if (depth || substr(text, i, 2) != "&&") continue
        part = substr(text, start, i - start); start = i + 2
        if (!index(part, iterator)) found = found FILENAME ":" FNR ": " part "\n"
    }
}
END { if (!guards) print "no guard was seen" }
