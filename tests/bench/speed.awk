# Reads "workload tool start end" lines. Prints each best time, and objgrind's speed-ups.
function print_row(label, seconds,    i) {
    printf "%-10s", label
    for (i = 1; i <= tool_count; i++)
        printf " %10.2f", seconds[tool[i]]
    for (i = 1; i <= tool_count; i++)
        if (tool[i] ~ /^ca/)
            printf " %13.2fx", seconds[tool[i]] / seconds["objgrind"]
    printf "\n"
    fflush()
}

function finish_workload(    name) {
    print_row(workload, best)
    for (name in best)
        log_sum[name] += log(best[name])
    workloads++
    split("", best)
}

BEGIN {
    tool_count = split(tools, tool, " ")
    printf "%-10s", "seconds"
    for (i = 1; i <= tool_count; i++)
        printf " %10s", tool[i]
    for (i = 1; i <= tool_count; i++)
        if (tool[i] ~ /^ca/)
            printf " %14s", "vs " tool[i]
    printf "\n"
}

workload && $1 != workload { finish_workload() }

{
    workload = $1
    if (!($2 in best) || $4 - $3 < best[$2])
        best[$2] = $4 - $3
}

END {
    finish_workload()
    for (name in log_sum)
        mean[name] = exp(log_sum[name] / workloads)
    if (workloads > 1)
        print_row("geomean", mean)
}
