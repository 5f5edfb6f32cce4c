#!/bin/bash
# objgrind place: the worked examples, its inputs and its outputs.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# memories NAME:PAGES:LOAD[:STORE]...: writes ./memories.xml.
memories() {
    local entry name pages load store
    {
        echo '<memories>'
        for entry; do
            IFS=: read -r name pages load store <<<"$entry"
            echo "<memory name='$name' size='$((pages * 4))K' load-latency='$load'" \
                "store-latency='${store:-0}'/>"
        done
        echo '</memories>'
    } >memories.xml
}

# objects ROW...: writes ./objects.csv.
objects() {
    printf '%s\n' name,bytes,load_misses,store_misses,born,died,pin "$@" >objects.csv
}

place() {
    objgrind place --objects=objects.csv --memories=memories.xml "$@"
}

# assert_plan "CYCLES NAME=MEMORY..." COMMAND...
assert_plan() {
    local wanted=$1
    shift
    "$@" --format=json >plan.json
    assert_equal "$(jq -r '"\(.stall_cycles) " +
        (.objects | map("\(.name)=\(.memory)") | sort | join(" "))' plan.json)" "$wanted"
}

the_talks_example() {
    objects a,24K,5000 b,20K,10000 c,8K,1000
    memories fast:10:1 slow:100:10
}

# write_profile FILE NAME:BYTES:LOAD_MISSES:BORN:DIED[:ADDRESS,...]...: heap objects of ./app.
write_profile() {
    local file=$1 entry name bytes misses born died stack id=0 rows='' frames='' costs=''
    shift
    for entry; do
        IFS=: read -r name bytes misses born died stack <<<"$entry"
        rows+="$id \"$name\" heap $bytes $born $died"$'\n'
        costs+="0 $id 0 $misses 7"$'\n'
        local depth=0 address
        for address in ${stack//,/ }; do
            frames+="$id $((depth++)) 0 $address"$'\n'
        done
        id=$((id + 1))
    done
    printf '%s\n' 'objgrind profile 1' '[run] source complete' '"simulation" 1' \
        '[modules] id path build_id' "0 \"$PWD/app\" \"ab12cd34\"" \
        '[functions] id name module' '0 "main" 0' '[instructions] id function' '0 0' \
        '[objects] id name kind bytes born died' "$rows" \
        '[allocation_frames] object depth module return_address' "$frames" \
        '[costs] instruction object Ir DLmr DLmw' '0 - 40000' "$costs" '[end]' >"$file"
}

test_the_talks_example() {
    the_talks_example
    assert_plan '61000 a=slow b=fast c=fast' place --method=greedy
    assert_plan '106000 a=fast b=slow c=fast' place --method=inverted
    assert_json plan.json '.lower_bound == 61000 and (.optimal | not)'
    assert_plan '61000 a=slow b=fast c=fast' place --instructions=40000
    assert_json plan.json '.lower_bound == 61000 and .default_stall_cycles == 160000'
    assert_json plan.json '.memories[0] | .objects == 2 and .fill == 0.7 and .change == -99000'
    assert_json plan.json '.methods[0].change_of_run == -0.495'
    place --instructions=40000 >text
    grep -Eq '^fast .* 70% +-99.0K +-49.5$' text || fail "$(cat text)"
}

test_greedy_loses_or_fails() {
    objects a,4K,10 b,8K,9
    memories x:2:20 y:1:200 z:100:20000
    assert_plan '180200 a=x b=z' place --method=greedy
    assert_plan '2180 a=y b=x' place
    memories x:2:20 y:1:200
    assert_fails 2 'the greedy method finds no placement' place --method=greedy
    assert_plan '2180 a=y b=x' place
    assert_json plan.json '.methods[1] | .name == "greedy" and .stall_cycles == null'
}

test_stores_lifetimes_and_pins() {
    memories fast:1:10:10 slow:100:20:100
    objects reader,1,100,0 writer,1,0,50 idle,1,0,0
    assert_plan '2500 idle=slow reader=slow writer=fast' place
    objects early,4K,100,0,0,10 late,4K,50,0,11,20 'whole[0],4K,120'
    assert_plan '3900 early=fast late=fast whole[0]=slow' place
    assert_plan '4200 early=slow late=slow whole[0]=fast' place --reuse=no
    assert_plan '4200 early=slow late=slow whole[0]=fast' place '--pin=whole[0]=FAST'
    assert_plan '4200 early=slow late=slow whole[0]=fast' place '--pin=ea*=slow'
    assert_fails 2 "--pin: no object is named 'x'" place --pin=x=slow
    objects a,4K,100,,,,slow b,4K,1
    assert_plan '2010 a=slow b=fast' place
}

test_what_does_not_fit_is_named() {
    memories x:3:1 y:3:2
    objects a,12K,1 b,12K,1 c,4K,1
    assert_fails 2 "28 KiB, 4 KiB more than all the memories (24 KiB); no room is left for 'c'" place
    objects a,16K,1 b,4K,1
    assert_fails 2 "4 KiB more than the largest memory (12 KiB); no room is left for 'a'" place
    objects a,8K,1 b,8K,1 c,8K,1
    assert_fails 2 'not for whole objects' place
    objects a,12K,1,,,,x b,4K,1,,,,x
    assert_fails 2 "pinned ones need 16 KiB, 4 KiB more than x (12 KiB); no room is left for 'b'" place
}

test_an_earlier_plan_is_kept() {
    the_talks_example
    place --method=inverted --plan=inverted.plan >text
    assert_contains text 'inverted.plan cannot identify 2 of the objects'
    objects a,24K,1 b,20K,10000 c,8K,1 d,8K,100
    assert_plan '100102 a=fast b=slow c=fast d=fast' place --keep=inverted.plan
}

test_sweep() {
    the_talks_example
    place --sweep=fast --format=json >sweep.json
    assert_json sweep.json '[.sweep[] | [.bytes / 4096, .stall_cycles]] ==
        [[0, 160000], [1, 160000], [2, 151000], [4, 151000], [8, 61000], [13, 16000]]'
    place --sweep=fast:52K,0,44K --format=json >sweep.json
    assert_json sweep.json '.enough_bytes == 45056 and .sweep[1].stall_cycles == 25000'
}

test_csv_as_a_spreadsheet_saves_it() {
    the_talks_example
    printf '\xef\xbb\xbfMy objects;;\r\n\r\nLoad Misses;NAME;Bytes;Note\r\n5E+03;a;24 KiB;"x\r\n;y"\r\n' \
        >objects.csv
    printf ';;\r\n10 000; b ;19,5kb\r\n1000,0;c;0,0078125M' >>objects.csv
    assert_plan '61000 a=slow b=fast c=fast' place
    printf 'name\tbytes\tload_misses\ra\t24576\t5000\rb\t20480\t10000\rc\t8192\t1000\r' >objects.csv
    assert_plan '61000 a=slow b=fast c=fast' place
    objects 'a,"24,576","5,000"' b,20K,10000 c,8K,1000
    assert_plan '61000 a=slow b=fast c=fast' place
}

test_bad_csv_names_the_line() {
    the_talks_example
    local row message
    while IFS='|' read -r row message; do
        objects '"two' 'lines",1,1' '' "$(printf %b "$row")"
        assert_fails 2 "objects.csv:5: $message" place
    done <<'END'
b,lots,1|bytes: 'lots' is not a size
b,1,-1|load_misses: '-1' is not a whole number
b,1,1.234|load_misses: in '1.234', '.' may mark thousands or decimals
b,1|load_misses is empty
"b,1,1|a quotation mark is not closed
b,1,1,1,1,1,,1|8 fields under a header of 7
b,1,1,1,9,3|'b' died before it was born
b\xe9,1,1|this is not UTF-8
END
    objects a,1,1 a,1,1
    assert_fails 2 "objects.csv:3: two objects are named 'a'" place
    objects a,1,1 b,1,2 Total,2,3
    assert_fails 2 "objects.csv:4: 'Total' is the sum" place
    echo name,size,load_misses >objects.csv
    assert_fails 2 "objects.csv:1: the header row has no column 'bytes'" place
}

test_bad_xml_names_the_line_and_fails_the_schema() {
    need xmllint
    the_talks_example
    local schema=$SOURCE_DIR/placement/solver/memories.xsd element message
    xmllint --noout --schema "$schema" memories.xml
    while IFS='|' read -r element message; do
        printf '%s\n' '<memories>' '<memory name="a" size="1 gb" load-latency="1"/>' "$element" \
            '</memories>' >memories.xml
        assert_fails 2 "memories.xml:3: $message" place
        assert_fails 3 memories.xml:3 xmllint --noout --schema "$schema" memories.xml
    done <<'END'
<memory name="b" size="1G"/>|<memory> needs the attribute 'load-latency'
<memory name="b" size="big" load-latency="1"/>|size: 'big' is not a size
<memory name="b" size="1G" load_latency="1"/>|<memory> has no attribute 'load_latency'
<memory name="b" size="1G" load-latency="1" node="one"/>|node: 'one' is not a list
<memory name="a" size="1G" load-latency="1"/>|two memories are named 'a'
<tier/>|expected <memory>, not <tier>
END
    printf '<memories>\n<memory name=a/>\n</memories>\n' >memories.xml
    assert_fails 2 'memories.xml:2: ' place
    echo '<memory name="a" size="1G" load-latency="1"/>' >other.xml
    echo '<!DOCTYPE memories [<!ENTITY e SYSTEM "other.xml">]><memories>&e;</memories>' >memories.xml
    assert_fails 2 'entities and other declarations are not allowed' place
}

test_presets_host_and_hwloc() {
    objects big,7G,1000 small,1M,10 idle,1M,0
    assert_plan '135200 big=3D idle=DRAM small=SP' place --memories=scenario1
    assert_plan '20000200 big=NVRAM idle=DRAM small=SP' place --memories=scenario2
    assert_plan '201350 big=DDR idle=DDR small=HBM' place --memories=hbm-ddr --shrink=4
    assert_fails 2 'neither a file nor one of' place --memories=scenario3
    local machine=$SOURCE_DIR/tests/fixtures/two-tiers.hwloc.xml
    assert_plan '402000 big=CXL-DRAM idle=DRAM small=DRAM' place --memories="$machine" --clock-mhz=2000
    assert_json plan.json '.memories[0] | .node == "0,1" and .bytes == 2147483648'
    sed '/<memattr /,/<\/memattr>/d' "$machine" >bare.xml
    assert_plan '502000 big=CXL-DRAM idle=DRAM small=DRAM' place --memories=bare.xml
    assert_json plan.json .latencies_assumed
    objects small,1M,10
    place --memories=host --format=json >host.json
    assert_json host.json '.memories | map(.bytes) | add > 100e6'
}

test_ranks_share_memories_but_not_lifetimes() {
    memories fast:2:1 slow:100:10:2
    write_profile rank0 early:4097:100:1:10:0x10 late:100:50:11:20:0x20
    write_profile rank1 early:1:100:1:10:0x10 late:100:50:11:20:0x20,0x30
    assert_plan '150 early=fast late=fast' objgrind place rank0 --memories=memories.xml
    assert_plan '2128 early=slow late=fast' objgrind place rank0 rank1 --memories=memories.xml \
        --plan=app.plan
    assert_equal "$(grep -c '<context>' app.plan)" 3 contexts
    assert_contains app.plan 'build-id="ab12cd34"'
    assert_contains app.plan '<frame module="0" return-address="0x30"/>'
    assert_fails 2 'rank0 is an input' objgrind place rank0 --memories=memories.xml --plan=rank0
    assert_fails 2 'is an input' objgrind place rank0 --memories=memories.xml -o ./memories.xml
}

test_flexmalloc_gets_file_offsets_of_one_depth() {
    echo 'int main(void) { return 0; }' >app.c
    gcc -no-pie -Wl,--build-id=0xab12cd34,-Ttext-segment=0x400000 app.c -o app
    memories fast:2:1 slow:100:10
    write_profile profile hot:1:100:1:9:0x401010,0x401020,0x401024 cold:9000:1:1:9:0x401010,0x401030 \
        shallow:1:5:1:9:0x401040
    objgrind place profile --memories=memories.xml --flexmalloc=locations >text
    assert_equal "$(cat locations)" "$PWD/app!00001010 > $PWD/app!00001020 @ memkind/hbwmalloc"
    assert_contains text "'shallow'"
    gcc app.c -o app
    assert_fails 2 'not the build that was profiled' \
        objgrind place profile --memories=memories.xml --flexmalloc=locations
}

# assert_planned MARK MEMORY: of the array that stages.c allocates there, in ./app.plan.
assert_planned() {
    local name
    name=$(jq -r --arg site "stages.c:$(line_of stages.c "$1")" \
        '.objects[] | select(.site == $site) | .name' report.json)
    assert_equal "$(xmllint --xpath "string(//object[@name = '$name']/@memory)" app.plan)" "$2" "$1"
}

test_a_real_profile() {
    need xmllint
    compile stages.c
    profile -- ./stages
    memories fast:1024:100 slow:100000:200
    objgrind place profile --memories=memories.xml --plan=app.plan --format=json >plan.json
    assert_planned EARLY fast
    assert_planned LATE fast
    assert_planned LASTING slow
    assert_near "$(jq '.default_stall_cycles - .stall_cycles' plan.json)" $((7 * 65536 * 100)) 1
    local table='//object[@name = "table"]'
    assert_equal "$(xmllint --xpath "string($table/@address)" app.plan)" \
        "$(nm stages | sed -n 's/^0*\(.*\) b table$/0x\1/p')"
    assert_equal "$(xmllint --xpath "string(//module[@id = $table/@module]/@build-id)" app.plan)" \
        "$(readelf -n stages | sed -n 's/.*Build ID: //p')"
    objgrind place profile --memories=memories.xml --plan=app.plan --method=greedy >text
    assert_planned EARLY slow
    assert_planned LASTING fast
}

run_tests "$@"
