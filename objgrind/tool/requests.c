#include "objgrind/tool/requests.h"

#include <callgrind.h>

#include "objgrind/include/objgrind.h"
#include "objgrind/tool/sender.h"

static const struct {
    enum control_action action;
    UWord request, callgrind_request;
    const HChar *command;
} controls[] = {
    {CONTROL_START_COLLECTING, OBJGRIND_REQUEST_START_COLLECT, 0, "collect on"},
    {CONTROL_STOP_COLLECTING, OBJGRIND_REQUEST_STOP_COLLECT, 0, "collect off"},
    {CONTROL_TOGGLE_COLLECTING, OBJGRIND_REQUEST_TOGGLE_COLLECT, VG_USERREQ__TOGGLE_COLLECT,
     "collect toggle"},
    {CONTROL_START_SIMULATING, OBJGRIND_REQUEST_START_INSTRUMENTATION,
     VG_USERREQ__START_INSTRUMENTATION, "instrumentation on"},
    {CONTROL_STOP_SIMULATING, OBJGRIND_REQUEST_STOP_INSTRUMENTATION,
     VG_USERREQ__STOP_INSTRUMENTATION, "instrumentation off"},
    {CONTROL_ZERO_COUNTS, OBJGRIND_REQUEST_ZERO_STATS, VG_USERREQ__ZERO_STATS, "zero"},
};

const HChar *client_string(Addr address)
{
    static HChar text[STREAM_MAX_TEXT];
    SizeT length = 0;
    while (length + 1 < sizeof(text) &&
           VG_(am_is_valid_for_client)(address + length, 1, VKI_PROT_READ) &&
           (text[length] = *(const HChar *)(address + length)))
        length++;
    text[length] = '\0';
    return text;
}

static Bool run_monitor_command(const HChar *command)
{
    for (SizeT i = 0; i < ARRAY_SIZE(controls); i++) {
        if (VG_STREQ(command, controls[i].command)) {
            SEND(RECORD_CONTROL, control_record, controls[i].action);
            return True;
        }
    }
    if (VG_STREQ(command, "dump")) {
        sender_request(MESSAGE_DUMP);
        return True;
    }
    if (VG_STREQN(4, command, "help")) {
        VG_(gdb_printf)("objgrind monitor commands:\n  dump\n");
        for (SizeT i = 0; i < ARRAY_SIZE(controls); i++)
            VG_(gdb_printf)("  %s\n", controls[i].command);
        return True;
    }
    return False;
}

static Bool handle_pool_request(ThreadId tid, const UWord *arguments)
{
    UWord a = arguments[1], b = arguments[2], c = arguments[3], d = arguments[4];
#define SEND_POOL(text, ...)                                                                       \
    (SEND_TEXT(RECORD_POOL, pool_record, text, .code_address = VG_(get_IP)(tid), __VA_ARGS__), True)
    switch (arguments[0]) {
    case VG_USERREQ__MALLOCLIKE_BLOCK:
        return SEND_POOL("", .action = POOL_ALLOCATE, .address = a, .bytes = b);
    case VG_USERREQ__RESIZEINPLACE_BLOCK:
        return SEND_POOL("", .action = POOL_RESIZE, .replaces = a, .address = a, .bytes = c);
    case VG_USERREQ__FREELIKE_BLOCK:
        return SEND_POOL("", .action = POOL_FREE, .address = a);
    case VG_USERREQ__MEMPOOL_ALLOC:
        return SEND_POOL("", .action = POOL_ALLOCATE, .pool = a, .address = b, .bytes = c);
    case VG_USERREQ__MEMPOOL_CHANGE:
        return SEND_POOL("", .action = POOL_RESIZE, .pool = a, .replaces = b, .address = c,
                         .bytes = d);
    case VG_USERREQ__MEMPOOL_FREE:
        return SEND_POOL("", .action = POOL_FREE, .pool = a, .address = b);
    case VG_USERREQ__MEMPOOL_TRIM:
        return SEND_POOL("", .action = POOL_TRIM, .pool = a, .address = b, .bytes = c);
    case VG_USERREQ__DESTROY_MEMPOOL:
        /* Its name must not pass to the next pool at this address. */
        return SEND_POOL("", .action = POOL_TRIM, .pool = a) &&
               SEND_POOL("", .action = POOL_NAME, .pool = a);
    case VG_USERREQ__MOVE_MEMPOOL:
        return SEND_POOL("", .action = POOL_MOVE, .replaces = a, .pool = b);
    case OBJGRIND_REQUEST_NAME_POOL:
        return SEND_POOL(client_string(b), .action = POOL_NAME, .pool = a);
    default:
        return arguments[0] == VG_USERREQ__CREATE_MEMPOOL;
    }
#undef SEND_POOL
}

Bool requests_handle(ThreadId tid, UWord *arguments, UWord *result)
{
    UWord request = arguments[0];
    *result = 0;
    for (SizeT i = 0; request && i < ARRAY_SIZE(controls); i++) {
        if (request == controls[i].request || request == controls[i].callgrind_request) {
            SEND(RECORD_CONTROL, control_record, controls[i].action);
            return True;
        }
    }
    switch (request) {
    case OBJGRIND_REQUEST_DUMP_STATS:
    case VG_USERREQ__DUMP_STATS:
    case VG_USERREQ__DUMP_STATS_AT:
        sender_request(MESSAGE_DUMP);
        return True;
    case OBJGRIND_REQUEST_NAME_RANGE:
        SEND_TEXT(RECORD_NAME, name_record, client_string(arguments[3]), arguments[1],
                  arguments[2]);
        return True;
    case OBJGRIND_REQUEST_TAP:
        SEND_TEXT(RECORD_TAP, tap_record, client_string(arguments[3]), arguments[1], arguments[2]);
        return True;
    case OBJGRIND_REQUEST_PHASE:
        SEND_TEXT(RECORD_PHASE, phase_record, client_string(arguments[1]), 0);
        return True;
    case VG_USERREQ__GDB_MONITOR_COMMAND:
        *result = run_monitor_command((const HChar *)arguments[1]);
        return *result;
    default:
        return handle_pool_request(tid, arguments);
    }
}
